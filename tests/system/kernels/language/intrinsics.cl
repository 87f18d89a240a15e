/* clang's own built-in functions, and integers of odd widths.
 * Launch: --global 12 --local 6 */
#include "slots.h"

#define CHECKED(operation, type, a, b)                                                             \
  ({                                                                                               \
    type result;                                                                                   \
    bool overflowed = __builtin_##operation##_overflow(a, b, &result);                             \
    (long2)(overflowed, result);                                                                   \
  })
#define ALL_CHECKED(type, a, b)                                                                    \
  (long8)(CHECKED(add, type, a, b), CHECKED(sub, type, a, b), CHECKED(mul, type, a, b), 0, 0)

kernel void intrinsics(global const uint *in, global slot *out) {
  BEGIN;
  uint a = in[0] << in[1] % 4 | 64, b = in[2] >> in[3] % 32;
  ulong l = upsample(a, b), m = l >> in[4] % 64;
  int4 v = as_int4(vload4(2, in)), w = as_int4(vload4(3, in));
  SLOT(ulong3) = (ulong3)(__builtin_bswap16(a), __builtin_bswap32(a), __builtin_bswap64(l));
  SLOT(ulong2) = (ulong2)(__builtin_bitreverse8(a), __builtin_bitreverse64(l));
  SLOT(int4) = (int4)(__builtin_ctz(a), __builtin_clzl(l), __builtin_ffs(b), __builtin_parity(a));
  SLOT(uint2) = (uint2)(__builtin_rotateleft32(a, b), __builtin_rotateright8(a, b));
  SLOT(ulong2) = (ulong2)(__builtin_rotateleft16(a, 0), __builtin_rotateright64(l, b));
  SLOT(long8) = ALL_CHECKED(uint, a, b);
  SLOT(long8) = ALL_CHECKED(long, (long)l, (long)m);
  SLOT(long8) = ALL_CHECKED(char, (char)a, (char)b);
  SLOT(long8) = ALL_CHECKED(int, b, (int)a >> 8);
  SLOT(int8) = (int8)(__builtin_elementwise_max(v, w), __builtin_elementwise_abs(v));
  SLOT(int2) = (int2)(__builtin_reduce_min(v), __builtin_reduce_xor(w));
  SLOT(float4) = __builtin_convertvector(__builtin_shufflevector(v, w, 7, 0, 2, 5), float4);
  SLOT(uint) = __builtin_expect(a > b, 1) ? __builtin_nontemporal_load(in + 5) : 0;

  _BitInt(24) narrow = (int)a;
  narrow = narrow / 5 - (narrow >> 3);
  SLOT(long2) = (long2)(narrow, (unsigned _BitInt(37))l * (unsigned _BitInt(37))b);

  uchar16 bytes = as_uchar16(v);
  __builtin_memcpy(&bytes, in + 20, a % 13);
  __builtin_memmove((uchar *)&bytes + b % 4, (uchar *)&bytes + 2, 9);
  __builtin_memset((uchar *)&bytes + 12, a, b % 5);
  SLOT(uchar16) = bytes;
}
