#include "data/scalar.h"

#include <ctype.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "support/alloc.h"
#include "support/failure.h"

_Static_assert(LDBL_MANT_DIG >= 64, "long double must hold any 64-bit integer");
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a narrow value starts a wide one");

union bits {
  int8_t i8;
  int16_t i16;
  int32_t i32;
  int64_t i64;
  uint64_t u64;
  _Float16 f16;
  float f32;
  double f64;
};

static const struct scalar_traits all_traits[] = {
    [HEDDLE_CHAR] = {"char", 'i', 1},     [HEDDLE_UCHAR] = {"uchar", 'u', 1},
    [HEDDLE_SHORT] = {"short", 'i', 2},   [HEDDLE_USHORT] = {"ushort", 'u', 2},
    [HEDDLE_INT] = {"int", 'i', 4},       [HEDDLE_UINT] = {"uint", 'u', 4},
    [HEDDLE_LONG] = {"long", 'i', 8},     [HEDDLE_ULONG] = {"ulong", 'u', 8},
    [HEDDLE_HALF] = {"half", 'f', 2},     [HEDDLE_FLOAT] = {"float", 'f', 4},
    [HEDDLE_DOUBLE] = {"double", 'f', 8}, [HEDDLE_BOOL] = {"bool", 'b', 1},
};

const struct scalar_traits *scalar_traits(heddle_scalar scalar) {
  return scalar != HEDDLE_SCALAR_NONE && scalar < COUNT_OF(all_traits) ? &all_traits[scalar] : NULL;
}

heddle_scalar scalar_find(char kind, uint64_t bytes) {
  for (size_t i = 1; i < COUNT_OF(all_traits); i++)
    if (all_traits[i].kind == kind && all_traits[i].bytes == bytes)
      return (heddle_scalar)i;
  return HEDDLE_SCALAR_NONE;
}

/* With constant sizes each copy is one instruction, which matters for a billion elements. */
static inline void copy_scalar(heddle_scalar scalar, void *target, const void *source) {
  switch (all_traits[scalar].bytes) {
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

long double scalar_load(heddle_scalar scalar, const void *source) {
  union bits bits = {.u64 = 0};
  copy_scalar(scalar, &bits, source);
  switch (scalar) {
  case HEDDLE_CHAR:
    return bits.i8;
  case HEDDLE_SHORT:
    return bits.i16;
  case HEDDLE_INT:
    return bits.i32;
  case HEDDLE_LONG:
    return bits.i64;
  case HEDDLE_HALF:
    return (float)bits.f16;
  case HEDDLE_FLOAT:
    return bits.f32;
  case HEDDLE_DOUBLE:
    return bits.f64;
  case HEDDLE_BOOL:
    return bits.u64 != 0;
  default:
    return bits.u64;
  }
}

static void store_rounded(heddle_scalar scalar, long double value, void *target) {
  union bits bits = {.u64 = 0};
  if (scalar == HEDDLE_HALF)
    bits.f16 = (_Float16)(double)value;
  else if (scalar == HEDDLE_FLOAT)
    bits.f32 = (float)value;
  else
    bits.f64 = (double)value;
  copy_scalar(scalar, target, &bits);
}

static bool store_float(heddle_scalar scalar, long double value, void *target) {
  store_rounded(scalar, value, target);
  if (isfinite(value) && !isfinite(scalar_load(scalar, target)))
    return REFUSE("%.15Lg is too large for %s", value, all_traits[scalar].name);
  return true;
}

static bool store_integer(heddle_scalar scalar, long double value, void *target) {
  const struct scalar_traits *traits = &all_traits[scalar];
  size_t value_bits = traits->kind == 'b' ? 1 : 8 * traits->bytes - (traits->kind == 'i');
  long double highest = UINT64_MAX >> (64 - value_bits);
  long double lowest = traits->kind == 'i' ? -highest - 1 : 0;
  if (!(value >= lowest && value <= highest))
    return REFUSE("%.20Lg is outside the range of %s, %.0Lf to %.0Lf", value, traits->name, lowest,
                  highest);
  uint64_t magnitude = (uint64_t)fabsl(value);
  if ((long double)magnitude != fabsl(value))
    return REFUSE("%.17Lg is not a whole number, as %s needs", value, traits->name);
  uint64_t bits = value < 0 ? 0 - magnitude : magnitude;
  copy_scalar(scalar, target, &bits);
  return true;
}

bool scalar_store(heddle_scalar scalar, long double value, void *target) {
  return all_traits[scalar].kind == 'f' ? store_float(scalar, value, target)
                                        : store_integer(scalar, value, target);
}

void scalar_store_wrapped(heddle_scalar scalar, uint64_t count, void *target) {
  if (scalar == HEDDLE_BOOL)
    count &= 1;
  if (scalar == HEDDLE_FLOAT)
    memcpy(target, &(float){(float)count}, sizeof(float));
  else if (all_traits[scalar].kind == 'f')
    store_rounded(scalar, count, target);
  else
    copy_scalar(scalar, target, &count);
}

/* Each float type is read by its own function, since rounding twice can land on a neighbour. */
static bool read_number(heddle_scalar scalar, const char *text, long double *value) {
  char *end = NULL;
  if (scalar == HEDDLE_FLOAT)
    *value = strtof(text, &end);
  else if (scalar == HEDDLE_DOUBLE)
    *value = strtod(text, &end);
  else
    *value = strtold(text, &end);
  if (end != text)
    return !*end && !isspace((unsigned char)*text);
  *value = strcasecmp(text, "true") == 0;
  return *value != 0 || strcasecmp(text, "false") == 0;
}

bool scalar_is_number(const char *text) {
  long double value = 0;
  return read_number(HEDDLE_FLOAT, text, &value);
}

bool scalar_parse(heddle_scalar scalar, const char *text, void *target) {
  long double value = 0;
  if (!read_number(scalar, text, &value))
    return REFUSE("'%.40s' is not a number", text);
  if (isinf(value) && !strcasestr(text, "inf"))
    return REFUSE("%.40s is too large for %s", text, all_traits[scalar].name);
  return scalar_store(scalar, value, target);
}

void scalar_format(heddle_scalar scalar, const void *source, char text[SCALAR_TEXT_BYTES]) {
  long double value = scalar_load(scalar, source);
  if (all_traits[scalar].kind == 'f')
    real_format((double)value, all_traits[scalar].bytes, text);
  else if (value < 0)
    snprintf(text, SCALAR_TEXT_BYTES, "%" PRId64, (int64_t)value);
  else
    snprintf(text, SCALAR_TEXT_BYTES, "%" PRIu64, (uint64_t)value);
}
