/* The types of expressions, and the datum in which a scalar of any type is held.
 *
 * Number types are static. The kernel's other types are imported from its debug map (symbols.h),
 * and pointer types are made as they are needed. A datum is always 64 bits wide, so that a column
 * of any type has the same layout, and integers of all widths can share one loop. */
#pragma once

#include "proto/base/arena.h"
#include "proto/base/scalar.h"
#include "proto/program.pb-c.h"

#include <stdbool.h>
#include <string.h>

/* Short names for the numbers of proto/base/scalar.h. They rise by C's conversion rank, but for
 * BOOL. */
enum scalar { NO_SCALAR, I8, U8, I16, U16, I32, U32, I64, U64, F16, F32, F64, BOOL, SCALARS };

enum { MAX_LANES = 16 };

enum type_kind {
  TYPE_MISSING, /* of whatever depends on a variable that is out of scope */
  TYPE_NUMBER,  /* a scalar or a vector */
  TYPE_POINTER,
  TYPE_TEXT, /* an index among the symbols' texts */
  TYPE_ARRAY,
  TYPE_STRUCT,
  TYPE_OPAQUE,
};

struct type {
  enum type_kind kind;
  const char *name;
  uint64_t size;
  enum scalar scalar;         /* of each lane */
  unsigned lanes;             /* the datums that a value takes: 1 unless it is a vector */
  uint64_t count;             /* of an array */
  const struct type *element; /* of an array or a pointer */
  const Hd__Type *declaration;
};

extern const struct type missing_type, text_type, void_type;

/* NULL if there is no vector of so many lanes. */
const struct type *number_type(enum scalar scalar, unsigned lanes);

/* Floats that were read from halves. They compute as floats, and print as halves. */
const struct type *widened_half_type(unsigned lanes);

/* "float4", "size_t", "void"; NULL for any other name. */
const struct type *builtin_type(const char *name);

const struct type *pointer_type(struct arena *arena, const struct type *element);

static inline unsigned scalar_size(enum scalar scalar) {
#define SIZE(number, name, kind, bytes) [number] = (bytes),
  static const uint8_t sizes[SCALARS] = {[NO_SCALAR] = sizeof(uint64_t), SCALAR_TYPES(SIZE)};
#undef SIZE
  return sizes[scalar];
}

static inline bool is_real(enum scalar scalar) {
  return scalar >= F16 && scalar <= F64;
}

static inline bool is_signed(enum scalar scalar) {
  return scalar <= I64 && scalar % 2;
}

/* The integer of the same size. */
enum scalar signed_scalar(enum scalar scalar);
enum scalar unsigned_scalar(enum scalar scalar);

/* One scalar: an integer extended to 64 bits by its sign, or a real's bits extended with zeros. */
typedef uint64_t datum;

/* Cuts any bits down to a datum of the type. */
static inline datum datum_wrap(enum scalar scalar, uint64_t bits) {
  uint64_t mask = UINT64_MAX >> (64 - 8 * scalar_size(scalar));
  uint64_t sign = is_signed(scalar) ? mask / 2 + 1 : 0;
  return ((bits & mask) ^ sign) - sign;
}

union pun {
  datum bits;
  _Float16 half;
  float single;
  double wide;
};

static inline double datum_to_double(enum scalar scalar, datum value) {
  union pun pun = {value};
  if (scalar == F32)
    return pun.single;
  if (scalar == F64)
    return pun.wide;
  if (scalar == F16)
    return (double)pun.half;
  return scalar == U64 ? (double)value : (double)(int64_t)value;
}

/* Rounds to one of the real types. */
static inline datum datum_from_double(enum scalar scalar, double value) {
  if (scalar == F32)
    return (uint32_t)(union pun){.single = (float)value}.bits;
  if (scalar == F16)
    return (uint16_t)(union pun){.half = (_Float16)value}.bits;
  return (union pun){.wide = value}.bits;
}

/* A sort key: as an unsigned integer it rises with the value, and it is greatest for a NaN. */
static inline uint64_t datum_rank(enum scalar scalar, datum value) {
  const uint64_t top = 1UL << 63;
  if (!is_real(scalar))
    return is_signed(scalar) ? value ^ top : value;
  union pun pun = {.wide = datum_to_double(scalar, value)};
  if (__builtin_isnan(pun.wide))
    return UINT64_MAX;
  return pun.bits & top ? ~pun.bits : pun.bits | top;
}
