#include "proto/base/real_text.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static bool reads_back(const char *text, size_t bytes, double value) {
  if (bytes == sizeof(float))
    return strtof(text, NULL) == value;
  double read = strtod(text, NULL);
  return (bytes == sizeof(double) ? read : (double)(_Float16)read) == value;
}

/* %g drops trailing zeros, so the search may start at the digits that the type always keeps. */
static int first_precision(double value, size_t bytes) {
  if (bytes == sizeof(double) && fabs(value) >= DBL_MIN)
    return DBL_DIG;
  return bytes == sizeof(float) && fabs(value) >= FLT_MIN ? FLT_DIG : 1;
}

void real_format(double value, size_t bytes, char text[REAL_TEXT_BYTES]) {
  /* Whole numbers below this are written in full, as 1000000 and not as 1e+06. */
  const double plain_limit = 1e7;
  if (isnan(value)) {
    snprintf(text, REAL_TEXT_BYTES, "nan");
  } else if (value == 0 && signbit(value)) {
    snprintf(text, REAL_TEXT_BYTES, "-0.0");
  } else if (fabs(value) < plain_limit && value == (int)value) {
    snprintf(text, REAL_TEXT_BYTES, "%d", (int)value);
  } else {
    for (int digits = first_precision(value, bytes); digits <= DBL_DECIMAL_DIG; digits++) {
      snprintf(text, REAL_TEXT_BYTES, "%.*g", digits, value);
      if (reads_back(text, bytes, value))
        break;
    }
  }
}
