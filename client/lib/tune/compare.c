#include "client/lib/tune/compare.h"

#include "client/lib/link/error.h"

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

static const struct {
  uint8_t bytes;
  uint8_t digits; /* that tell any two values apart */
} scalars[] = {
    [HEDDLE_SCALAR_NONE] = {1, 3}, [HEDDLE_CHAR] = {1, 3},   [HEDDLE_UCHAR] = {1, 3},
    [HEDDLE_SHORT] = {2, 5},       [HEDDLE_USHORT] = {2, 5}, [HEDDLE_INT] = {4, 10},
    [HEDDLE_UINT] = {4, 10},       [HEDDLE_LONG] = {8, 20},  [HEDDLE_ULONG] = {8, 20},
    [HEDDLE_HALF] = {2, 5},        [HEDDLE_FLOAT] = {4, 9},  [HEDDLE_DOUBLE] = {8, 17},
    [HEDDLE_BOOL] = {1, 3},
};

/* A long double holds every scalar exactly. */
static long double decode(heddle_scalar scalar, const uint8_t *bytes) {
  union {
    uint64_t bits;
    _Float16 half;
    float single;
    double wide;
  } value = {0};
  memcpy(&value, bytes, scalars[scalar].bytes);
  int unused_bits = 64 - 8 * scalars[scalar].bytes;
  switch (scalar) {
  case HEDDLE_CHAR:
  case HEDDLE_SHORT:
  case HEDDLE_INT:
  case HEDDLE_LONG:
    return (long double)((int64_t)(value.bits << unused_bits) >> unused_bits);
  case HEDDLE_HALF:
    return (float)value.half;
  case HEDDLE_FLOAT:
    return value.single;
  case HEDDLE_DOUBLE:
    return value.wide;
  default:
    return (long double)value.bits;
  }
}

static bool scalars_agree(struct comparison *comparison, heddle_scalar scalar, uint64_t offset) {
  long double actual = decode(scalar, comparison->actual + offset);
  long double expected = decode(scalar, comparison->expected + offset);
  bool is_float = scalar == HEDDLE_HALF || scalar == HEDDLE_FLOAT || scalar == HEDDLE_DOUBLE;
  struct tolerance tolerance = comparison->tolerance;
  if (actual == expected || (isnan(actual) && isnan(expected)) ||
      (is_float && isfinite(expected) &&
       fabsl(actual - expected) <= tolerance.absolute + tolerance.relative * fabsl(expected)))
    return true;
  comparison->scalar = scalar;
  comparison->offset = offset;
  return false;
}

/* Puts one more step in front of the place, on the way out from a difference. Always false. */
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
  bool known = type->scalar && type->scalar <= HEDDLE_BOOL;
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
    if (!scalars_agree(comparison, scalar, offset + i * scalars[scalar].bytes))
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
    int digits = scalars[comparison.scalar].digits;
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
