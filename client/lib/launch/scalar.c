#include "client/lib/launch/scalar.h"

#include <assert.h>
#include <math.h>
#include <string.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a value's first bytes are its low ones");

static bool encode_integer(long double number, int bits, bool is_signed, uint64_t *value) {
  long double end = ldexpl(1, bits - is_signed);
  if (number != truncl(number) || number >= end || number < (is_signed ? -end : 0))
    return false;
  *value = is_signed ? (uint64_t)(int64_t)number : (uint64_t)number;
  return true;
}

bool scalar_encode(heddle_scalar scalar, long double number, uint64_t *value) {
  float single = (float)number;
  double wide = (double)number;
  _Float16 half = (_Float16)wide;
  *value = 0;
  switch (scalar) {
  case HEDDLE_CHAR:
  case HEDDLE_UCHAR:
    return encode_integer(number, 8, scalar == HEDDLE_CHAR, value);
  case HEDDLE_SHORT:
  case HEDDLE_USHORT:
    return encode_integer(number, 16, scalar == HEDDLE_SHORT, value);
  case HEDDLE_INT:
  case HEDDLE_UINT:
    return encode_integer(number, 32, scalar == HEDDLE_INT, value);
  case HEDDLE_LONG:
  case HEDDLE_ULONG:
    return encode_integer(number, 64, scalar == HEDDLE_LONG, value);
  case HEDDLE_HALF:
    memcpy(value, &half, sizeof half);
    return !isinf((float)half) || isinf(number);
  case HEDDLE_FLOAT:
    memcpy(value, &single, sizeof single);
    return !isinf(single) || isinf(number);
  case HEDDLE_DOUBLE:
    memcpy(value, &wide, sizeof wide);
    return true;
  default:
    return false;
  }
}
