/* Float and double arithmetic, vector loads and stores, and halves in memory.
 * Launch: --global 10 --local 5 gain=0.1 row=iota:240 table=random:32 halves=zeros:320 */
#include "slots.h"

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

constant double thirds[] = {1.0 / 3, -2.0 / 3, 0x1p-1074, DBL_MAX};
constant ushort half_bits[] = {0x3c00, 0xc100, 0x0001, 0x7c00, 0x8000, 0x7bff, 0x3555, 0x0400};

float unfused(float a, float b, float c) {
#pragma OPENCL FP_CONTRACT OFF
  return a * b + c;
}

kernel void floats(global const uint *in, global slot *out, double gain, global float *row,
                   constant float *table, global half *halves) {
  BEGIN;
  float a = FRACTION(0), b = FRACTION(1), c = FRACTION(2), d = FRACTION(3);
  SLOT(float) = a * b - c;
  SLOT(float) = unfused(c, d, -a);
  SLOT(float2) = (float2)(a, b) * (float2)(d, c) + 0.1f;
  SLOT(float4) = (float4)(a + b, a - c, -d, fma(a, a, -b));
  ROUGH(float2) = (float2)(a / (b + 1), 1 / (c + 1));
  SLOT(float8) = (float8)(-0.0f, FLT_MIN, FLT_MAX, 0x1p-149f, -INFINITY, M_PI_F, 16777217.0f,
                          1e-7f);
  float odd = in[4] & 1 ? NAN : b;
  SLOT(int8) = (int8)(a < odd, a >= odd, !(a > odd), odd == odd, odd != odd, !odd, a <= odd,
                      odd && a);
  SLOT(uint) = as_uint(as_float(in[5] | 0x7fc00000));
  SLOT(float4) = (float4)((int)in[6], in[6], (long)in[6] * SMALL(7), (ulong)in[6] << 32);
  SLOT(long4) = (long4)((char)(a * -100), (ushort)(b * 65535), (uint)(c * 4e9f),
                        (long)(d * -1e18f));

  double x = in[8] * 0x1p-32, y = thirds[in[9] & 1];
  SLOT(double) = x * y + gain;
  SLOT(double4) = (double4)(x / y, sqrt(x), a, thirds[2 + (in[9] & 1)]);
  double3 v = (double3)(x, y, gain);
  v.zx = -v.xy;
  SLOT(double3) = v - 1e-300;
  SLOT(long3) = v < v.yzx;
  SLOT(double16) = convert_double16(vload16(0, in)) * 0.1;
  SLOT(float2) = (float2)((float)x, (float)(y / 7));
  SLOT(ulong2) = (ulong2)((ulong)(x * 1.8e19), as_ulong(-x));
  ROUGH(double4) = (double4)(exp(x), sin(x + 1), pow(x, y), log1p(x));
  double whole;
  SLOT(double) = modf(x * 1024, &whole);
  SLOT(double) = whole++;

  local float staged[5][20];
  local float *mine = staged[get_local_id(0)];
  float own[20] = {0};
  uint shift = in[10] % 4;
  row += 24 * thread;
  vstore16(vload16(0, row + shift), 0, mine + 1);
  vstore8(vload8(1, mine + 1), 1, own + shift);
  vstore3(vload3(shift, table), 2, own);
  SLOT(float16) = vload16(0, own + 3);
  vstore3(vload3(3, own), 1, row + shift);
  vstore4((float4)(vload2(shift, table + 1), vload2(3, mine)), 4, row + 1);
  SLOT(uchar3) = vload3(5, (global const uchar *)in);
  SLOT(ushort4) = vload4(shift & 1, half_bits);
  vstore2((ulong2)(in[11], -1), 0, (global ulong *)&SLOT(ulong4) + 1);

  halves += 32 * thread;
  float4 spread = (float4)(a, -b, c * 65536, d * 0x1p-16f);
  vstore_half(a, 0, halves);
  vstore_half_rtz(b, 1, halves);
  vstore_half_rtp(x, 2, halves);
  vstore_half_rtn(c, 3, halves);
  vstore_half3_rte(spread.xyz, 1, halves + 1);
  vstorea_half3(spread.wzy, 2, halves);
  halves += 12;
  vstore_half4_rtp(spread, 0, halves);
  vstorea_half16(vload16(0, table), 0, halves + 4);
  SLOT(float4) = (float4)(vload_half(shift, halves), vload_half3(1, halves));
  SLOT(float3) = vloada_half3(1, halves);
  SLOT(float16) = vload_half16(0, halves + shift);
  SLOT(float8) = vload_half8(0, (constant half *)half_bits);
  ushort4 bits;
  vstorea_half4_rtz(spread, 0, (half *)&bits);
  vstore_half2(vload_half2(1, (half *)&bits), 1, (local half *)mine);
  SLOT(ushort4) = bits;
  SLOT(float2) = vloada_half2(1, (local half *)mine);
}
