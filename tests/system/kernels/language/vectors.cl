/* Vectors of every width, their operators and swizzles.
 * Launch: --global 21 --local 7 scale=1,-2,3 mask=1,2,4,8,16,32,64,128 */
#include "slots.h"

int3 rotated(int3 v) {
  return v.yzx;
}

void set_ends(uchar16 *v, uchar value) {
  (*v).s0f = (uchar2)(value, ~value);
}

kernel void vectors(global const uint *in, global slot *out, float3 scale, uchar8 mask) {
  BEGIN;
  int a = SMALL(0), b = SMALL(1), c = SMALL(2);
  int2 i2 = (int2)(a, b);
  int3 i3 = (int3)(c, i2);
  int4 i4 = (int4)(i3.z, 7, i2.yx);
  int8 i8 = (int8)(i4, i3, -1);
  int16 i16 = (int16)(i8.s7654, i8, i2, c, 9);
  SLOT(int16) = i16;
  SLOT(int3) = rotated(i3) * 3 - i3;
  SLOT(int8) = i16.odd - i16.even * i16.hi + i16.lo;
  SLOT(int4) = (int4)(i3.hi.x, i3.even, i16.hi.lo.odd.y);
  SLOT(int16) = i2.xxyyxyxyyyxxyxyx;
  SLOT(int4) = i16.sFa3C / (i4 | 1) + i4 % (int4)(3, -5, 7, 11);
  SLOT(int4) = -i4 ^ ~i4.wzyx;
  SLOT(int4) = !(i4 & 1);
  SLOT(int4) = (i4 > 0 && i4.yzwx < b) || i4 == c;
  SLOT(int8) = i8 < i8.s12345670 ? i8 : 5 - i8;
  SLOT(int2) = a > b ? i2 : i2.yx;
  SLOT(int4) = i4 >> (i4.wzyx + 64);

  i4.y = c;
  i4.wx = i2;
  i4.xz += (int2)(100, 200);
  i4.w++;
  SLOT(int4) = i4--;
  i16.odd = i8;
  i16.hi.even = i4;
  i3.zx = i3.xz;
  SLOT(int16) = ++i16;
  SLOT(int3) = i3;
  SLOT(int4).zy = i2;

  uchar16 bytes = as_uchar16(vload4(1, in));
  set_ends(&bytes, in[3]);
  SLOT(uchar16) = bytes * bytes.sfedcba9876543210 + (uchar)200;
  SLOT(uchar8) = (bytes.lo & mask) | (bytes.hi << mask) | (bytes.odd >> (uchar)11);
  SLOT(char16) = bytes > (uchar)127;
  SLOT(char3) = as_char4(in[4]).wzy >> (char3)(1, 9, 7);
  SLOT(uchar2) = bytes.s12 / (bytes.s34 | (uchar)1) - bytes.s56 % (uchar)7;
  ushort8 halves = as_ushort8(bytes);
  halves.s246 *= halves.s135;
  SLOT(ushort8) = halves;
  SLOT(short4) = as_short4(halves.hi) <= as_short4(halves.lo);
  SLOT(ushort3) = halves.s701 << halves.s234;
  SLOT(short16) = convert_short16(i16) - (short)a;
  ulong2 wide = as_ulong2(halves);
  ulong16 widest = (ulong16)(wide.xyxy, wide.yyyxxxyx, 1, 2, ULONG_MAX, in[5]);
  SLOT(ulong16) = widest * widest.s123456789abcdef0 >> (ulong)a;
  SLOT(long3) = as_long4(widest.s0d1e).xyz / (long3)(3, -1000, 0x123456789);
  SLOT(long8) = widest.lo != widest.hi;
  SLOT(uint3) = as_uint3(i3) / 3u;
  SLOT(ulong) = as_ulong(i2);
  SLOT(uchar4) = as_uchar4(in[6]).wxzy;

  float3 f3 = convert_float3(i3) * scale;
  float16 f16 = (float16)(f3, 0.5f, convert_float8(i8), (float4)(a));
  f16.s05af = -f16.s1234;
  SLOT(float16) = f16 * 2 + f16.sffeeddccbbaa9988;
  SLOT(int3) = f3 >= f3.zxy;
  SLOT(float8) = f16.lo < f16.hi ? f16.even : f16.odd;
  SLOT(int2) = !f16.s37;
  SLOT(float2) = as_float2(as_long(f3.xy) ^ LONG_MIN);

  int3 rows[3] = {i3, i3.zzy, (int3)(b)};
  rows[in[7] % 3].y = 1000;
  for (int i = 0; i < 3; i++)
    rows[i].xz -= rows[(i + 1) % 3].yy;
  SLOT(int8) = (int8)(rows[0], rows[1], rows[2].xz);
  SLOT(int) = ((int *)&i8)[in[8] % 8];
  SLOT(int4) = (int4)(sizeof i3, sizeof rows, vec_step(i3), vec_step(uchar16));
}
