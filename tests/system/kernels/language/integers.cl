/* The integer and relational functions, conversions and shuffles.
 * Launch: --global 22 --local 11 */
#include "slots.h"

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

/* Each of these takes another overload for every type, and signedness decides the result. */
#define SAMPLE(type, a, b)                                                                         \
  (type##16)((type)abs(a), (type)abs_diff(a, b), add_sat(a, b), sub_sat(a, b), hadd(a, b),         \
             rhadd(a, b), clz(a), popcount(a), mul_hi(a, b), mad_sat(a, b, a), rotate(a, b),       \
             min(a, b), max(a, b), clamp(a, (type)3, (type)100), bitselect(a, b, (type)0x35),      \
             select(a, b, (type)(a & 1)))

kernel void integers(global const uint *in, global slot *out) {
  BEGIN;
  uint a = in[0], b = in[1];
  int4 v = as_int4(vload4(1, in));
  uint4 w = vload4(2, in);
  long2 l = as_long2(w);
  SLOT(char16) = SAMPLE(char, (char)a, (char)b);
  SLOT(ushort16) = SAMPLE(ushort, (ushort)a, (ushort)b);
  SLOT(int16) = SAMPLE(int, v.x, v.y);
  SLOT(ulong16) = SAMPLE(ulong, (ulong)l.x, (ulong)l.y);
  SLOT(uint16) = (uint16)(abs(v), mad_hi(w, w.yzwx, w), min(w, a), as_uint4(clamp(v, -9, 1 << 30)));
  SLOT(uchar16) = add_sat(as_uchar16(v), as_uchar16(w));
  SLOT(short3) = rhadd(as_short8(v).s012, as_short8(w).s765);
  SLOT(int2) = (int2)(mul24(SMALL(0), SMALL(1)), mad24(a & 0xfff, b & 0xfff, 7u));
  SLOT(long4) = upsample(v, w) ^ upsample((char)a, (uchar)b);

  float4 f = (float4)(SMALL(2) * 2.75f, a & 1 ? NAN : 0.0f, a & 2 ? -INFINITY : 2.5f, v.x * 4.0f);
  float4 g = f.wzyx;
  SLOT(int16) = (int16)(isequal(f, f), isnotequal(f, g), isgreater(f, g), islessequal(f, g));
  SLOT(int16) = (int16)(isfinite(f), isinf(f), isnormal(f), isunordered(f, g));
  SLOT(int8) = (int8)(isnan(f.y), signbit(f.x), isless(f.x, f.z), islessgreater(f.x, f.y),
                      isordered(f.x, f.y), any(v), all(v.xy), any((char)a));
  SLOT(long2) = isgreaterequal(convert_double2(f.xy), (double2)(0));
  SLOT(float8) = (float8)(select(f.xzxz, f.wwzx, v),
                          bitselect(f.xzxz, -f.xzxz, as_float4(w & 0x80000000)));
  SLOT(long2) = select(l, -l.yx, as_ulong2(v));

  SLOT(int16) = (int16)(convert_int4_sat(f.xzwx), convert_int4_sat_rte(f.xzwx),
                        convert_int4_sat_rtp(f.xzwx), convert_int4_sat_rtn(f.xzwx));
  SLOT(int4) = (int4)(convert_int(f.x), convert_int_rte(f.x), convert_int_rtn(f.x),
                      convert_int_rtp(f.x));
  SLOT(uchar8) = (uchar8)(convert_uchar4_sat_rte(f.xzwx), convert_uchar4(v));
  SLOT(char8) = (char8)(convert_char4_sat(v >> 23), convert_char4_sat(w >> 24));
  SLOT(ushort3) = convert_ushort3_sat(v.xyz >> 14);
  SLOT(ulong8) = (ulong8)(convert_ulong4(v), convert_ulong2_sat(l), convert_ulong2(w.xy));
  SLOT(uint4) = (uint4)(convert_uint_sat(l.x >> 30), convert_uint_sat(v.y), convert_int_sat(a),
                        convert_uint_sat_rtz(f.w));
  SLOT(float16) = (float16)(convert_float4(v), convert_float4_rtz(w), convert_float4_rtp(v),
                            convert_float4_rtn(w));
  SLOT(double4) = (double4)(convert_double2_rtz(l), convert_double2(as_ulong2(l)));
  SLOT(float2) = (float2)(convert_float_rtp(a * 0.1), convert_float_rtn(l.x));

  SLOT(int8) = shuffle(v, vload8(2, in));
  SLOT(float2) = shuffle2(f.xzwx, -f.xzwx, w.xy);
  SLOT(uchar16) = shuffle2(as_uchar8(l.x), as_uchar8(l.y), as_uchar16(v));
}
