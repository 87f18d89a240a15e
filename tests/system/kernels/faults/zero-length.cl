// A vector of no length is normalised. The NaN is made once, and only passed on afterwards.
// launch: --global 32 --local 16 --checks default,nan in=iota:32 out=zeros:32
// expect: nan
// threads: 1
float2 unit(float2 v) {
  float size = sqrt(v.x * v.x + v.y * v.y);
#ifdef FIXED
  if (size == 0) return v;
#endif
  return v / size; // FAULT
}
kernel void k(global const float *in, global float *out) {
  float2 direction = unit((float2)(in[get_global_id(0)] - 7, 0));
  out[get_global_id(0)] = 2 * direction.x + direction.y;
}
