/* Tells decimal marks from thousands separators. "1,234" may be either, so the answer comes from
 * --table, or else from the evidence of all the numbers in the file. */
#pragma once

#include <stddef.h>

#include "data/table_options.h"

struct decimal_marks {
  char mark;    /* the first that was seen, or 0 */
  size_t line;  /* where that was */
  bool certain; /* some number shows that it does not separate thousands, as "1,234" does not */
};

/* Rewrites the number in `field` with a decimal point and no thousands separators. Unless the
 * options name the mark, it refuses such separators, and a file that uses both marks. */
bool decimal_marks_apply(struct decimal_marks *marks, const struct table_options *options,
                         char *field, size_t line);

/* Refuses a file whose marks could all be either. Points are in doubt only between semicolons,
 * which spreadsheets write where the decimal mark is a comma. */
bool decimal_marks_finish(const struct decimal_marks *marks, const struct table_options *options,
                          char separator);
