#include "client/lib/tune/compare.h"

#include "client/lib/link/error.h"
#include "proto/base/scalar.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

enum { BLOCK_ELEMENTS = 1024 };

struct comparison {
  const uint8_t *actual;
  const uint8_t *expected;
  struct tolerance tolerance;
  /* Of the last difference found. */
  heddle_scalar scalar;
  uint64_t offset;
  char place[256]; /* within its element: ".velocity[2]" */
};

/* Enough significant digits to tell any two values of the type apart. */
static int distinguishing_digits(heddle_scalar scalar) {
  enum { HALF_DIGITS = 5, ULONG_DIGITS = 20 };
  switch (scalar) {
  case HEDDLE_HALF:
    return HALF_DIGITS;
  case HEDDLE_FLOAT:
    return FLT_DECIMAL_DIG;
  case HEDDLE_DOUBLE:
    return DBL_DECIMAL_DIG;
  default:
    return ULONG_DIGITS;
  }
}

/* A bool is compared as its byte, which a kernel can leave at any value. */
static long double decode(heddle_scalar scalar, const uint8_t *bytes) {
  return scalar_load(scalar == HEDDLE_BOOL ? HEDDLE_UCHAR : scalar, bytes);
}

static bool scalars_agree(struct comparison *comparison, heddle_scalar scalar, uint64_t offset) {
  long double actual = decode(scalar, comparison->actual + offset);
  long double expected = decode(scalar, comparison->expected + offset);
  bool is_float = scalar_traits(scalar)->kind == SCALAR_REAL;
  struct tolerance tolerance = comparison->tolerance;
  if (actual == expected || (isnan(actual) && isnan(expected)) ||
      (is_float && isfinite(expected) &&
       fabsl(actual - expected) <= tolerance.absolute + tolerance.relative * fabsl(expected)))
    return true;
  comparison->scalar = scalar;
  comparison->offset = offset;
  return false;
}

/* Puts a member or an index in front of the place, on the way out from a difference. Always
 * false. */
static bool differs_in(struct comparison *comparison, const char *member, uint64_t index) {
  char inner[sizeof comparison->place];
  memcpy(inner, comparison->place, sizeof inner);
  if (member)
    snprintf(comparison->place, sizeof inner, "%s%.60s%.160s", *member ? "." : "", member, inner);
  else
    snprintf(comparison->place, sizeof inner, "[%" PRIu64 "]%.160s", index, inner);
  return false;
}

static bool values_agree(struct comparison *comparison, const heddle_type *type, uint64_t offset) {
  bool known = scalar_traits(type->scalar);
  if (type->kind == HEDDLE_TYPE_SCALAR && known)
    return scalars_agree(comparison, type->scalar, offset);
  if (type->kind == HEDDLE_TYPE_STRUCT) {
    for (uint64_t i = 0; i < type->count; i++)
      if (!values_agree(comparison, type->members[i]->type, offset + type->members[i]->offset))
        return differs_in(comparison, type->members[i]->name, 0);
    return true;
  }
  if (type->kind == HEDDLE_TYPE_ARRAY) {
    for (uint64_t i = 0; i < type->count; i++)
      if (!values_agree(comparison, type->element, offset + i * type->element->size))
        return differs_in(comparison, NULL, i);
    return true;
  }
  bool has_lanes = type->kind == HEDDLE_TYPE_VECTOR && known;
  heddle_scalar scalar = has_lanes ? type->scalar : HEDDLE_UCHAR; /* a union is its bytes */
  for (uint64_t i = 0; i < (has_lanes ? type->count : type->size); i++)
    if (!scalars_agree(comparison, scalar, offset + i * scalar_traits(scalar)->bytes))
      return differs_in(comparison, NULL, i);
  return true;
}

/* Gives the first element that differs, or `count`. Most blocks are alike byte for byte. */
static uint64_t first_difference(struct comparison *comparison, const heddle_type *type,
                                 uint64_t count) {
  for (uint64_t block = 0; block < count; block += BLOCK_ELEMENTS) {
    uint64_t end = MIN(block + BLOCK_ELEMENTS, count);
    uint64_t offset = block * type->size;
    if (memcmp(comparison->actual + offset, comparison->expected + offset,
               (end - block) * type->size) == 0)
      continue;
    for (uint64_t i = block; i < end; i++)
      if (!values_agree(comparison, type, i * type->size))
        return i;
  }
  return count;
}

heddle_status contents_compare(const char *name, const heddle_type *type, const void *actual,
                               const void *expected, uint64_t bytes, struct tolerance tolerance) {
  static const heddle_type byte = {HEDDLE_TYPE_SCALAR, HEDDLE_UCHAR, "uchar", 1, 1, NULL, NULL};
  struct comparison comparison = {.actual = actual, .expected = expected, .tolerance = tolerance};
  if (!type->size)
    type = &byte;
  uint64_t count = bytes / type->size;
  uint64_t index = first_difference(&comparison, type, count);
  if (index < count) {
    int digits = distinguishing_digits(comparison.scalar);
    return fail(HEDDLE_INVALID, "%s[%" PRIu64 "]%s is %.*Lg, not %.*Lg", name, index,
                comparison.place, digits,
                decode(comparison.scalar, comparison.actual + comparison.offset), digits,
                decode(comparison.scalar, comparison.expected + comparison.offset));
  }
  uint64_t whole = count * type->size;
  if (memcmp(comparison.actual + whole, comparison.expected + whole, bytes - whole) != 0)
    return fail(HEDDLE_INVALID, "%s differs after its last whole element", name);
  return HEDDLE_OK;
}
