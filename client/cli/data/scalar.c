#include "data/scalar.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "support/failure.h"

bool scalar_convert(heddle_scalar scalar, long double value, void *target) {
  if (scalar_store(scalar, value, target))
    return true;
  const struct scalar_traits *traits = scalar_traits(scalar);
  if (traits->kind == SCALAR_REAL)
    return REFUSE("%.15Lg is too large for %s", value, traits->name);
  struct scalar_range range = scalar_range(scalar);
  if (value >= range.lowest && value <= range.highest)
    return REFUSE("%.17Lg is not a whole number, as %s needs", value, traits->name);
  return REFUSE("%.20Lg is outside the range of %s, %.0Lf to %.0Lf", value, traits->name,
                range.lowest, range.highest);
}

/* Each float type is read by its own function, since rounding twice can land on a neighbour. */
static bool read_number(heddle_scalar scalar, const char *text, long double *value) {
  char *end = NULL;
  if (scalar == HEDDLE_FLOAT)
    *value = strtof(text, &end);
  else if (scalar == HEDDLE_DOUBLE)
    *value = strtod(text, &end);
  else
    *value = strtold(text, &end);
  if (end != text)
    return !*end && !isspace((unsigned char)*text);
  *value = strcasecmp(text, "true") == 0;
  return *value != 0 || strcasecmp(text, "false") == 0;
}

bool scalar_is_number(const char *text) {
  long double value = 0;
  return read_number(HEDDLE_FLOAT, text, &value);
}

bool scalar_parse(heddle_scalar scalar, const char *text, void *target) {
  long double value = 0;
  if (!read_number(scalar, text, &value))
    return REFUSE("'%.40s' is not a number", text);
  if (isinf(value) && !strcasestr(text, "inf"))
    return REFUSE("%.40s is too large for %s", text, scalar_traits(scalar)->name);
  return scalar_convert(scalar, value, target);
}
