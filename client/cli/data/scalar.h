/* One number of an OpenCL type, in memory of any alignment. Values travel as long double, which
 * holds every 64-bit integer and every double exactly. */
#pragma once

#include <heddle.h>

#include "proto/base/real_text.h"

enum { SCALAR_TEXT_BYTES = REAL_TEXT_BYTES, LARGEST_SCALAR_BYTES = 8 };

struct scalar_traits {
  const char *name;
  char kind; /* NumPy's letter: i, u, f or b */
  size_t bytes;
};

/* NULL if the value names no scalar. */
const struct scalar_traits *scalar_traits(heddle_scalar scalar);

/* HEDDLE_SCALAR_NONE if OpenCL has no such type. */
heddle_scalar scalar_find(char kind, uint64_t bytes);

long double scalar_load(heddle_scalar scalar, const void *source);

/* Refuses a value that would change by more than float rounding. */
bool scalar_store(heddle_scalar scalar, long double value, void *target);

/* Integers keep the low bits of `count`; floats round it. */
void scalar_store_wrapped(heddle_scalar scalar, uint64_t count, void *target);

/* Whether all of `text` is a number: decimal, hex, with an exponent, nan, inf, true or false. */
bool scalar_is_number(const char *text);
bool scalar_parse(heddle_scalar scalar, const char *text, void *target);

/* Floats take the fewest digits that read back as the same value. */
void scalar_format(heddle_scalar scalar, const void *source, char text[SCALAR_TEXT_BYTES]);
