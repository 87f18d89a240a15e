/* Floats are worked out as doubles and then rounded, which for + - * / and sqrt is exactly what
 * float arithmetic gives. */
#include "daemon/worker/expr/arithmetic.h"

#include <math.h>
#include <sys/param.h>

static double rsqrt(double x) {
  return 1 / sqrt(x);
}

#define UNARY(name)                                                                                \
  { #name, name, NULL }
#define BINARY(name)                                                                               \
  { #name, NULL, name }
const struct math_function math_functions[] = {
    UNARY(fabs),  UNARY(sqrt),      UNARY(rsqrt),      UNARY(cbrt),   UNARY(floor),  UNARY(ceil),
    UNARY(round), UNARY(trunc),     UNARY(rint),       UNARY(exp),    UNARY(exp2),   UNARY(exp10),
    UNARY(log),   UNARY(log2),      UNARY(log10),      UNARY(sin),    UNARY(cos),    UNARY(tan),
    UNARY(asin),  UNARY(acos),      UNARY(atan),       UNARY(sinh),   UNARY(cosh),   UNARY(tanh),
    UNARY(erf),   BINARY(pow),      BINARY(fmod),      BINARY(atan2), BINARY(hypot), BINARY(fmin),
    BINARY(fmax), BINARY(copysign), {NULL, NULL, NULL}};

/* A function so marked is compiled once for each constant type that it is called with. */
#define SPECIALISED static inline __attribute__((always_inline))

#define EACH(result)                                                                               \
  for (size_t i = 0; i < count; i++)                                                               \
    out[i] = (result);                                                                             \
  break

SPECIALISED void on_reals(const struct instruction *instruction, enum scalar type, const datum *a,
                          const datum *b, datum *restrict out, size_t count) {
#define X datum_to_double(type, a[i])
#define Y datum_to_double(type, b[i])
  const struct math_function *math = &math_functions[instruction->detail];
  switch (instruction->code) {
  case OP_ADD:
    EACH(datum_from_double(type, X + Y));
  case OP_SUBTRACT:
    EACH(datum_from_double(type, X - Y));
  case OP_MULTIPLY:
    EACH(datum_from_double(type, X * Y));
  case OP_DIVIDE:
    EACH(datum_from_double(type, X / Y));
  case OP_MIN:
    EACH(datum_from_double(type, fmin(X, Y)));
  case OP_MAX:
    EACH(datum_from_double(type, fmax(X, Y)));
  case OP_EQUAL:
    EACH(X == Y);
  case OP_UNEQUAL:
    EACH(X != Y);
  case OP_LESS:
    EACH(X < Y);
  case OP_AT_MOST:
    EACH(X <= Y);
  default:
    EACH(datum_from_double(type, math->unary ? math->unary(X) : math->binary(X, Y)));
  }
#undef X
#undef Y
}

/* Most operands are small, and many processors divide those several times faster. */
SPECIALISED datum divide(enum scalar type, datum x, datum y, bool remainder) {
  if (!y)
    return 0;
  if (!((x | y) >> 32))
    return remainder ? (uint32_t)x % (uint32_t)y : (uint32_t)x / (uint32_t)y;
  if (!is_signed(type))
    return remainder ? x % y : x / y;
  if (y == UINT64_MAX)
    return remainder ? 0 : datum_wrap(type, -x);
  return (datum)(remainder ? (int64_t)x % (int64_t)y : (int64_t)x / (int64_t)y);
}

SPECIALISED void on_integers(const struct instruction *instruction, enum scalar type,
                             const datum *a, const datum *b, datum *restrict out, size_t count) {
  const unsigned bits = 8 * scalar_size(type);
  const datum mask = UINT64_MAX >> (64 - bits);
  const datum bias = is_signed(type) ? 1UL << 63 : 0;
  switch (instruction->code) {
  case OP_ADD:
    EACH(datum_wrap(type, a[i] + b[i]));
  case OP_SUBTRACT:
    EACH(datum_wrap(type, a[i] - b[i]));
  case OP_MULTIPLY:
    EACH(datum_wrap(type, a[i] * b[i]));
  case OP_DIVIDE:
    EACH(divide(type, a[i], b[i], false));
  case OP_REMAINDER:
    EACH(divide(type, a[i], b[i], true));
  case OP_SHIFT_LEFT:
    EACH(datum_wrap(type, a[i] << (b[i] & (bits - 1))));
  case OP_SHIFT_RIGHT:
    EACH(bias ? (datum)((int64_t)a[i] >> (b[i] & (bits - 1))) : a[i] >> (b[i] & (bits - 1)));
  case OP_MIN:
    EACH(MIN(a[i] ^ bias, b[i] ^ bias) ^ bias);
  case OP_MAX:
    EACH(MAX(a[i] ^ bias, b[i] ^ bias) ^ bias);
  case OP_POPCOUNT:
    EACH((datum)__builtin_popcountl(a[i] & mask));
  case OP_CLZ:
    EACH(a[i] ? (datum)__builtin_clzl(a[i] << (64 - bits)) : bits);
  case OP_EQUAL:
    EACH(a[i] == b[i]);
  case OP_UNEQUAL:
    EACH(a[i] != b[i]);
  case OP_LESS:
    EACH((a[i] ^ bias) < (b[i] ^ bias));
  default:
    EACH((a[i] ^ bias) <= (b[i] ^ bias));
  }
}

static datum saturate(enum scalar type, double x) {
  datum most = UINT64_MAX >> (64 - 8 * scalar_size(type) + is_signed(type));
  datum least = is_signed(type) ? ~most : 0;
  if (isnan(x))
    return 0;
  if (x >= (double)most)
    return most;
  if (x <= (double)(int64_t)least)
    return least;
  return x < 0 ? (datum)(int64_t)x : (datum)x;
}

static datum convert(enum scalar from, enum scalar to, datum x) {
  if (!is_real(to))
    return saturate(to, datum_to_double(from, x));
  /* By way of a double, a long would be rounded twice. */
  if (to == F32 && !is_real(from))
    return datum_from_double(F32, from == U64 ? (float)x : (float)(int64_t)x);
  return datum_from_double(to, datum_to_double(from, x));
}

void arithmetic(const struct instruction *instruction, const datum *a, const datum *b,
                const datum *c, datum *restrict out, size_t count) {
  const enum scalar type = instruction->scalar, from = (enum scalar)instruction->detail;
  const datum value = instruction->value;
  switch (instruction->code) {
  case OP_CONSTANT:
    EACH(value);
  case OP_AND:
  case OP_BOTH:
    EACH(a[i] & b[i]);
  case OP_OR:
  case OP_EITHER:
    EACH(a[i] | b[i]);
  case OP_XOR:
    EACH(a[i] ^ b[i]);
  case OP_SELECT:
    EACH(c[i] ^ ((b[i] ^ c[i]) & -(datum)(a[i] != 0)));
  case OP_CONVERT:
    if (is_real(from) || is_real(type)) {
      EACH(convert(from, type, a[i]));
    }
    /* fall through */
  case OP_BITCAST:
    EACH(datum_wrap(type, a[i]));
  default:
    if (type == F32)
      on_reals(instruction, F32, a, b, out, count);
    else if (type == F64)
      on_reals(instruction, F64, a, b, out, count);
    else if (type == I32)
      on_integers(instruction, I32, a, b, out, count);
    else if (type == I64)
      on_integers(instruction, I64, a, b, out, count);
    else
      on_integers(instruction, type, a, b, out, count);
  }
}
