// The last vload4 begins inside the buffer and ends outside it.
// launch: --global 16 --local 8 in=iota:62 out=zeros:16 n=62
// expect: out-of-bounds
// threads: 1
kernel void k(global const float *in, global float *out, int n) {
  int i = get_global_id(0);
#ifdef FIXED
  if (4 * i + 3 >= n) return;
#else
  if (4 * i >= n) return;
#endif
  float4 quad = vload4(i, in); // FAULT
  out[i] = quad.x + quad.y + quad.z + quad.w;
}
