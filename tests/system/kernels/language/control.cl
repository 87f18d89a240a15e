/* Helpers, macros, headers, and every kind of branch.
 * Launch: --global 39 --local 13 -D ROUNDS=3 narrow=-100 wide=65000 */
#include "control.h"

DEFINE_LARGER(char)
DEFINE_LARGER(ulong)

uint declared_first(uint value);

bool noted(uint *log, uint digit, bool result) {
  *log = *log * 10 + digit;
  return result;
}

__attribute__((noinline)) int first_set_bit(uint word) {
  for (int bit = 0; bit < 6; bit++)
    if (word >> bit & 1)
      return bit;
  return -1;
}

int classify(long value) {
  int result = 0;
  switch (value) {
  case -1:
    return 100;
  case 0:
    result += 1;
  default:
    result += 10;
  case 2:
  case 3:
    result += 20;
    break;
  case 0x100000000:
    result = 7;
  }
  return result;
}

/* Duff's device, whose loop has four entries. */
uint unrolled_sum(global const uint *words, uint count) {
  uint sum = 0, rounds = (count + 3) / 4;
  switch (count % 4) {
  case 0: do { sum += *words++;
  case 3:      sum ^= *words++;
  case 2:      sum -= *words++;
  case 1:      sum *= *words++ | 1;
          } while (--rounds);
  }
  return sum;
}

kernel void callee(global slot *slots, uint value) {
  if (value % 3 == 0)
    return;
  SLOT(uint2) = (uint2)(value, get_global_id(0));
}

kernel void control(global const uint *in, global slot *out, char narrow, ushort wide) {
  BEGIN;
  uint a = in[0], b = in[1];
  callee(slots, a);
  SLOT(uint) = common_divisor(a % 60, common_divisor(b % 90, 36)) + declared_first(a);
  SLOT(long2) = (long2)(larger_char(narrow, a), larger_ulong(wide, b >> 15));
  SLOT(int4) = (int4)(first_set_bit(a & b), classify((long)(thread % 7) - 2),
                      classify((long)(a & 1) << 32), narrow * wide);
  SLOT(uint) = unrolled_sum(in, 1 + thread % 9);

  uint log = 0;
  bool either = (noted(&log, 1, a & 1) && noted(&log, 2, a & 2)) || !noted(&log, 3, a & 4);
  int picked = noted(&log, 4, b & 1) ? noted(&log, 5, b & 2) : b & 4 ? (log++, 8) : 9;
  SLOT(uint4) = (uint4)(log, either, picked, (bool)(a & 0x100) + (bool)0.5f);

  uint x = a, y = b, z = 1;
  for (int i = 0, j = 9; i < j; i++, j--) {
    if ((a >> i & 3) == 0)
      continue;
    uint held = x;
    x = y, y = z, z = held + j;
    if ((b >> i & 7) == 0)
      break;
  }
  SLOT(uint3) = (uint3)(x, y, z);

  uint state = a % 4, trail = 0, left = 6;
  do {
    switch (state) {
    case 0:
      state = 2;
      continue;
    case 1:
      switch ((uchar)(b >> left) % 3) {
      case 1:
        state = 0;
        break;
      case 2:
        goto halted;
      }
      trail += 5;
      break;
    default: {
      uint state = left * 7;
      trail ^= state;
    }
    }
    trail *= 3;
    state = (state + 1) % 4;
  } while (--left);
  trail += 1000;
halted:
  SLOT(uint3) = (uint3)(state, trail, left);

  int row, column;
#pragma unroll
  for (row = 0; row < ROUNDS; row++)
    for (column = 0; column < 3; column++)
      if (in[row * 3 + column] % 7 == 0)
        goto found;
found:
  SLOT(int2) = (int2)(row, column);

  /* Irreducible: each of the two labels is an entry to the loop. */
  uint turns = 0;
  if (b & 8)
    goto odd;
even:
  x = x * 5 + 1;
  if (++turns > a % 5)
    goto done;
odd:
  x ^= x >> 3;
  if (++turns < 7)
    goto even;
done:
  SLOT(uint2) = (uint2)(x, turns);

  uchar byte = a;
  short word = b;
  byte += 200, byte >>= 1, byte *= byte, word /= -3, word %= 1000, word ^= -byte;
  SLOT(int4) = (int4)(byte++, --word, a << b >> 27, SMALL(2) >> a);
  SLOT(long4) = (long4)(SMALL(3) / 7, SMALL(3) % 7, SMALL(3) < a, (long)SMALL(3) * a);
#if ROUNDS > 2 && defined(CONTROL_H) && __OPENCL_VERSION__ >= 120
  if (thread % 4 == 1)
    return;
#endif
  SLOT(int) = ROUNDS;
}

uint declared_first(uint value) {
  for (;;)
    if ((value /= 16) < 16)
      return value;
}
