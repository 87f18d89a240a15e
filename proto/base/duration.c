#include "proto/base/duration.h"

#include "proto/base/array.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

_Static_assert(LDBL_MANT_DIG >= 64, "a whole number of units must convert exactly");

/* In nanoseconds, or 0 if there is no such unit. */
static uint64_t unit_named(const char *name) {
  static const struct {
    const char *name;
    uint64_t nanoseconds;
  } units[] = {{"ns", 1},     {"us", MICROSECOND}, {"ms", MILLISECOND}, {"s", SECOND},
               {"m", MINUTE}, {"min", MINUTE},     {"h", HOUR},         {"d", DAY}};
  for (size_t i = 0; i < COUNT(units); i++)
    if (strcasecmp(name, units[i].name) == 0)
      return units[i].nanoseconds;
  return 0;
}

bool duration_parse(const char *text, uint64_t bare_unit, uint64_t *nanoseconds) {
  char *rest;
  long double amount = strtold(text, &rest);
  long double total = amount * (*rest ? unit_named(rest + strspn(rest, " ")) : bare_unit);
  if (!(total >= 0.5L && total <= UINT64_MAX)) /* written so that a NaN fails */
    return false;
  uint64_t whole = (uint64_t)total;
  *nanoseconds = whole + (total - whole >= 0.5L);
  return true;
}
