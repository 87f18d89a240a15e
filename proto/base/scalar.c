#include "proto/base/scalar.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

_Static_assert(LDBL_MANT_DIG >= 64, "long double must hold any 64-bit integer");
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a narrow value starts a wide one");

union bits {
  uint64_t whole;
  _Float16 half;
  float single;
  double wide;
};

unsigned scalar_find(enum scalar_kind kind, uint64_t bytes) {
  const struct scalar_traits *traits;
  for (unsigned scalar = 1; (traits = scalar_traits(scalar)); scalar++)
    if (traits->kind == kind && traits->bytes == bytes)
      return scalar;
  return 0;
}

unsigned scalar_named(const char *name, size_t length) {
  const struct scalar_traits *traits;
  for (unsigned scalar = 1; (traits = scalar_traits(scalar)); scalar++)
    if (strlen(traits->name) == length && memcmp(traits->name, name, length) == 0)
      return scalar;
  return 0;
}

static uint64_t top_bit(size_t bytes) {
  return bytes ? UINT64_C(1) << (8 * bytes - 1) : 0;
}

struct scalar_range scalar_range(unsigned scalar) {
  const struct scalar_traits *traits = scalar_traits(scalar);
  long double top = top_bit(traits->bytes);
  if (traits->kind == SCALAR_SIGNED)
    return (struct scalar_range){-top, top - 1};
  return (struct scalar_range){0, traits->kind == SCALAR_BOOLEAN ? 1 : 2 * top - 1};
}

/* With constant sizes each copy is one instruction, which matters for a billion elements. */
static inline void copy_scalar(void *target, const void *source, size_t bytes) {
  switch (bytes) {
  case 1:
    memcpy(target, source, 1);
    break;
  case 2:
    memcpy(target, source, 2);
    break;
  case 4:
    memcpy(target, source, 4);
    break;
  default:
    memcpy(target, source, 8);
  }
}

long double scalar_load(unsigned scalar, const void *source) {
  const struct scalar_traits *traits = scalar_traits(scalar);
  union bits bits = {0};
  copy_scalar(&bits, source, traits->bytes);
  uint64_t sign = top_bit(traits->bytes);
  switch (traits->kind) {
  case SCALAR_SIGNED:
    return (int64_t)((bits.whole ^ sign) - sign);
  case SCALAR_REAL:
    if (traits->bytes == sizeof bits.wide)
      return bits.wide;
    return traits->bytes == sizeof bits.single ? bits.single : (float)bits.half;
  case SCALAR_BOOLEAN:
    return bits.whole != 0;
  default:
    return bits.whole;
  }
}

static void store_real(size_t bytes, long double value, void *target) {
  union bits bits = {0};
  if (bytes == sizeof bits.half)
    bits.half = (_Float16)(double)value;
  else if (bytes == sizeof bits.single)
    bits.single = (float)value;
  else
    bits.wide = (double)value;
  copy_scalar(target, &bits, bytes);
}

bool scalar_store(unsigned scalar, long double value, void *target) {
  const struct scalar_traits *traits = scalar_traits(scalar);
  if (traits->kind == SCALAR_REAL) {
    store_real(traits->bytes, value, target);
    return !isfinite(value) || isfinite(scalar_load(scalar, target));
  }
  struct scalar_range range = scalar_range(scalar);
  if (!(value >= range.lowest && value <= range.highest)) /* written so that a NaN fails */
    return false;
  uint64_t magnitude = (uint64_t)fabsl(value);
  uint64_t bits = value < 0 ? 0 - magnitude : magnitude;
  copy_scalar(target, &bits, traits->bytes);
  return (long double)magnitude == fabsl(value);
}

void scalar_store_wrapped(unsigned scalar, uint64_t count, void *target) {
  const struct scalar_traits *traits = scalar_traits(scalar);
  if (traits->kind == SCALAR_BOOLEAN)
    count &= 1;
  if (traits->kind != SCALAR_REAL)
    copy_scalar(target, &count, traits->bytes);
  else if (traits->bytes == sizeof(float)) /* the usual case, kept clear of slow long doubles */
    memcpy(target, &(float){(float)count}, sizeof(float));
  else
    store_real(traits->bytes, count, target);
}

void scalar_format(unsigned scalar, const void *source, char text[SCALAR_TEXT_BYTES]) {
  const struct scalar_traits *traits = scalar_traits(scalar);
  long double value = scalar_load(scalar, source);
  if (traits->kind == SCALAR_REAL)
    real_format((double)value, traits->bytes, text);
  else if (value < 0)
    snprintf(text, SCALAR_TEXT_BYTES, "%" PRId64, (int64_t)value);
  else
    snprintf(text, SCALAR_TEXT_BYTES, "%" PRIu64, (uint64_t)value);
}
