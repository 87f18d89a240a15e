#include "data/decimal_mark.h"

#include <string.h>

#include "support/failure.h"

#define DIGITS "0123456789"
#define SPACERS " '\u00a0\u202f"

static bool hint_marks(const struct table_options *options) {
  return table_options_hint(options, "the decimal mark is a comma", "decimal-comma") ||
         table_options_hint(options, "it is a point", "decimal-point");
}

/* Removes each separator that has one to three digits before it and three after it. */
static void remove_thousands_separators(char *field, const char *separators) {
  char *out = field + strspn(field, "+-");
  size_t leading = strspn(out, DIGITS);
  if (leading < 1 || leading > 3 || *out == '0')
    return;
  const char *in = out += leading;
  for (size_t gap; (gap = strspn(in, separators)) && strspn(in + gap, DIGITS) == 3; out += 3) {
    memmove(out, in + gap, 3);
    in += gap + 3;
  }
  memmove(out, in, strlen(in) + 1);
}

static bool could_separate_thousands(const char *field, const char *mark) {
  field += strspn(field, "+-");
  return mark > field && mark <= field + 3 && *field != '0' && strspn(mark + 1, DIGITS) == 3 &&
         !mark[4];
}

bool decimal_marks_apply(struct decimal_marks *marks, const struct table_options *options,
                         char *field, size_t line) {
  if (!strpbrk(field, DIGITS) || field[strspn(field, DIGITS "+-eE.," SPACERS)])
    return true;
  enum table_answer comma = options->decimal_comma;
  if (comma)
    remove_thousands_separators(field, comma == ANSWER_YES ? "." SPACERS : "," SPACERS);
  char *mark = strpbrk(field, ".,");
  if (strpbrk(field, SPACERS) || (mark && strpbrk(mark + 1, ".,")))
    return REFUSE("'%.40s' is not a plain number; it may have thousands separators", field) ||
           hint_marks(options);
  if (!mark)
    return true;
  if (comma && (*mark == ',') != (comma == ANSWER_YES))
    return REFUSE("'%.40s' does not have the decimal mark that --table names", field);
  if (marks->mark && marks->mark != *mark)
    return REFUSE("'%.40s' and line %zu do not use one decimal mark", field, marks->line) ||
           hint_marks(options);
  if (!marks->mark)
    *marks = (struct decimal_marks){*mark, line, comma != ANSWER_OPEN};
  marks->certain |= !could_separate_thousands(field, mark);
  *mark = '.';
  return true;
}

bool decimal_marks_finish(const struct decimal_marks *marks, const struct table_options *options,
                          char separator) {
  if (!marks->mark || marks->certain || (marks->mark == '.' && separator != ';'))
    return true;
  const char *mark = marks->mark == ',' ? "comma" : "point";
  return REFUSE("line %zu: a %s before three digits may be a decimal %s or a thousands separator",
                marks->line, mark, mark) ||
         hint_marks(options);
}
