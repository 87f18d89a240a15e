#include "data/decimal_mark.h"

#include <string.h>

#include "support/failure.h"

#define DIGITS "0123456789"

static bool could_separate_thousands(const char *cell) {
  cell += *cell == '-' || *cell == '+';
  size_t leading = strspn(cell, DIGITS);
  const char *group = cell + leading + 1;
  return leading >= 1 && leading <= 3 && *cell != '0' && cell[leading] == ',' &&
         strspn(group, DIGITS) == 3 && !group[3];
}

/* Spaces, apostrophes, no-break spaces, or more than one point or comma. */
static bool groups_digits(const char *cell) {
  const char *first_mark = strpbrk(cell, ".,");
  return strpbrk(cell, " '\u00a0\u202f") || (first_mark && strpbrk(first_mark + 1, ".,"));
}

static void remember(size_t *first_line, size_t line) {
  if (!*first_line)
    *first_line = line;
}

bool decimal_marks_apply(struct decimal_marks *marks, char *cell, size_t line) {
  if (!strpbrk(cell, DIGITS) || cell[strspn(cell, DIGITS "+-eE.,' \u00a0\u202f")])
    return true;
  if (groups_digits(cell))
    return REFUSE("'%.40s' is not a plain number; save the file without thousands separators",
                  cell);
  char *comma = strchr(cell, ',');
  if (comma ? marks->point : (strchr(cell, '.') && marks->comma))
    return REFUSE("'%.40s' has a %s, but line %zu has a %s; use one decimal mark throughout, and "
                  "no thousands separators",
                  cell, comma ? "comma" : "point", comma ? marks->point : marks->comma,
                  comma ? "point" : "comma");
  if (comma) {
    remember(&marks->comma, line);
    if (!could_separate_thousands(cell))
      remember(&marks->certain_comma, line);
    *comma = '.';
  } else if (strchr(cell, '.')) {
    remember(&marks->point, line);
  }
  return true;
}

bool decimal_marks_finish(const struct decimal_marks *marks) {
  if (marks->comma && !marks->certain_comma)
    return REFUSE("line %zu: a comma before three digits may be a decimal comma or a thousands "
                  "separator\nsave the file with decimal points and without thousands separators",
                  marks->comma);
  return true;
}
