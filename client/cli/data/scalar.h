/* Numbers that a user gives, on the command line or in a file. These functions store them as an
 * OpenCL type with proto/base/scalar.h, and say why in the failure if one does not fit. */
#pragma once

#include <heddle.h>

#include "proto/base/scalar.h"

/* Refuses a value that would change by more than a real's rounding. */
bool scalar_convert(heddle_scalar scalar, long double value, void *target);

/* Whether all of `text` is a number: decimal, hex, with an exponent, nan, inf, true or false. */
bool scalar_is_number(const char *text);
bool scalar_parse(heddle_scalar scalar, const char *text, void *target);
