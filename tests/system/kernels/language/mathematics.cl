/* The math, common and geometric functions.
 * Launch: --global 6 --local 3 */
#include "slots.h"

kernel void mathematics(global const uint *in, global slot *out) {
  BEGIN;
  float x = FRACTION(0) * 0.75f + 0.125f, y = SMALL(1) * 0.375f;
  float4 v = convert_float4(as_char4(in[2])) * 0.25f;
  float4 w = convert_float4(as_uchar4(in[3] | 0x01010101));
  ROUGH(float8) = (float8)(sin(x), cos(x), tan(x), asin(x), acos(x), atan(y), atan2(y, x),
                           sinpi(x));
  ROUGH(float8) = (float8)(exp(x), exp2(y), exp10(x), expm1(x), log(x), log2(x), log10(x),
                           log1p(x));
  ROUGH(float8) = (float8)(sinh(x), tanh(x), acosh(x + 1), erf(x), cbrt(y), rsqrt(x), sqrt(x),
                           hypot(x, y));
  ROUGH(float4) = (float4)(pow(x, 2.5f), pown(y, 3), powr(x, x), rootn(x, 3));
  ROUGH(float4) = (float4)(native_sqrt(x), native_exp(x), half_recip(x), native_divide(y, x));
  ROUGH(float4) = log(w);
  SLOT(float8) = (float8)(floor(y), ceil(y), round(y), rint(y), trunc(y), fabs(y), copysign(x, y),
                          logb(x));
  SLOT(float8) = (float8)(fmod(y, x), remainder(y, 2.0f), fdim(y, x), maxmag(x, y), minmag(x, y),
                          nextafter(x, y), ldexp(x, 5), ilogb(x));
  SLOT(float8) = (float8)(fmax(v, y), fmin(v, w.wzyx));
  SLOT(float8) = (float8)(mad(v, w, v), ldexp(v, (int4)(1, -2, 3, 0)));
  SLOT(int) = isnan(nan(in[4] & 0xff));

  /* Second results, through pointers into each address space. */
  local float4 near[3];
  local int near_int[3];
  size_t item = get_local_id(0);
  float second;
  int whole;
  int4 wholes[2] = {0, 0};
  SLOT(float) = fract(y, &second);
  SLOT(float) = second;
  SLOT(float4) = modf(v, &near[item]);
  SLOT(float4) = near[item];
  SLOT(float4) = frexp(w, &wholes[in[5] & 1]);
  SLOT(int8) = (int8)(wholes[0], wholes[1]);
  SLOT(float) = frexp(x, near_int + item);
  SLOT(int) = near_int[item];
  SLOT(float) = remquo(fabs(y), 8.0f, &whole);
  SLOT(int) = whole;
  global float3 *floors = &SLOT(float3);
  SLOT(float3) = fract(v.xyz, floors);
  global float *cosine = &ROUGH(float);
  ROUGH(float) = sincos(x, cosine);
  ROUGH(float) = lgamma_r(-x, &whole);
  SLOT(int) = whole;

  SLOT(float16) = (float16)(clamp(v, -3.0f, 9.5f), step(y, v), sign(v), max(v, 1.0f));
  SLOT(float8) = (float8)(mix(v, w, 0.25f), min(v, w));
  ROUGH(float4) = (float4)(degrees(x), radians(y), smoothstep(0.0f, 1.0f, (float2)(x, y)));
  SLOT(float4) = (float4)(dot(v, w), dot(v.xyz, w.zyx), dot(v.lo, w.hi), dot(y, 2.0f));
  SLOT(float8) = (float8)(cross(v, w), cross(v.xyz, w.wzy), 0);
  ROUGH(float4) = (float4)(length(w), distance(v.xyz, w.xyz), fast_length(w.xy),
                           fast_distance(v, w));
  ROUGH(float8) = (float8)(normalize(w), fast_normalize(w.xyz), 1);
}
