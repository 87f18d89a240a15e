/* Tells decimal commas from thousands separators, by the evidence of a whole file. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The first line on which each was seen, or 0. */
struct decimal_marks {
  size_t point;
  size_t comma;         /* any comma that was read as a decimal point */
  size_t certain_comma; /* one that cannot separate thousands, unlike that of "1,234" */
};

/* Rewrites a decimal comma in `cell` as a point. Refuses thousands separators, and a file that uses
 * both marks. Other text is left alone. */
bool decimal_marks_apply(struct decimal_marks *marks, char *cell, size_t line);

/* Refuses a file whose commas could all be either. */
bool decimal_marks_finish(const struct decimal_marks *marks);
