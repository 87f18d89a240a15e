/* The one way in which a half, a float or a double becomes text, so that the debugger, --print,
 * data files and JSON all show a value alike. */
#pragma once

#include <stddef.h>

enum { REAL_TEXT_BYTES = 32 };

/* Writes the fewest digits that read back as `value` in the type of `bytes` bytes: 2, 4 or 8. The
 * value must be one of that type. The special values are "nan", "inf", "-inf" and "-0.0"; negative
 * zero keeps its point because JSON readers take "-0" for the integer 0. */
void real_format(double value, size_t bytes, char text[REAL_TEXT_BYTES]);
