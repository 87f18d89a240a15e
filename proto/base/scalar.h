/* OpenCL C's scalar types: the one table of their names and sizes, and conversions between a number
 * and the bytes that a device holds for it.
 *
 * A type is passed as its number, which is the same in the protocol (Hd__Scalar) and in heddle.h
 * (heddle_scalar), so either enum can be given as it is. Zero is no type. Values travel as long
 * double, which holds every 64-bit integer and every double exactly. Their bytes are little-endian
 * and need no alignment. Nothing here allocates. */
#pragma once

#include "proto/base/array.h"
#include "proto/base/real_text.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The values are the letters that NumPy's type codes use. */
enum scalar_kind {
  SCALAR_SIGNED = 'i',
  SCALAR_UNSIGNED = 'u',
  SCALAR_REAL = 'f',
  SCALAR_BOOLEAN = 'b',
};

/* Calls X(number, name, kind, bytes) for each type, for tables that are built at compile time. */
#define SCALAR_TYPES(X)                                                                            \
  X(1, "char", SCALAR_SIGNED, 1)                                                                   \
  X(2, "uchar", SCALAR_UNSIGNED, 1)                                                                \
  X(3, "short", SCALAR_SIGNED, 2)                                                                  \
  X(4, "ushort", SCALAR_UNSIGNED, 2)                                                               \
  X(5, "int", SCALAR_SIGNED, 4)                                                                    \
  X(6, "uint", SCALAR_UNSIGNED, 4)                                                                 \
  X(7, "long", SCALAR_SIGNED, 8)                                                                   \
  X(8, "ulong", SCALAR_UNSIGNED, 8)                                                                \
  X(9, "half", SCALAR_REAL, 2)                                                                     \
  X(10, "float", SCALAR_REAL, 4)                                                                   \
  X(11, "double", SCALAR_REAL, 8)                                                                  \
  X(12, "bool", SCALAR_BOOLEAN, 1)

enum { LARGEST_SCALAR_BYTES = 8, SCALAR_TEXT_BYTES = REAL_TEXT_BYTES };

struct scalar_traits {
  const char *name;
  enum scalar_kind kind;
  size_t bytes;
};

/* NULL if the number names no type. It is inline so that a constant type costs nothing. */
static inline const struct scalar_traits *scalar_traits(unsigned scalar) {
#define SCALAR_TRAITS(number, name, kind, bytes) [number] = {name, kind, bytes},
  static const struct scalar_traits traits[] = {SCALAR_TYPES(SCALAR_TRAITS)};
#undef SCALAR_TRAITS
  return scalar && scalar < COUNT(traits) ? &traits[scalar] : NULL;
}

/* These return 0 if OpenCL C has no such type. The name is the first `length` bytes of `name`. */
unsigned scalar_find(enum scalar_kind kind, uint64_t bytes);
unsigned scalar_named(const char *name, size_t length);

/* The functions below must be given a type that exists. */

struct scalar_range {
  long double lowest;
  long double highest;
};

/* The values that an integer type, or bool, can hold. */
struct scalar_range scalar_range(unsigned scalar);

/* A bool whose byte is not zero loads as 1. */
long double scalar_load(unsigned scalar, const void *source);

/* Returns false if the value would change by more than a real's rounding: it is out of range, or it
 * has a fraction and the type is an integer. The target is then unspecified. */
bool scalar_store(unsigned scalar, long double value, void *target);

/* Stores any count. An integer keeps its low bits, and a real rounds it, if need be to infinity. */
void scalar_store_wrapped(unsigned scalar, uint64_t count, void *target);

/* Writes an integer in decimal, and a real as real_format() does. */
void scalar_format(unsigned scalar, const void *source, char text[SCALAR_TEXT_BYTES]);
