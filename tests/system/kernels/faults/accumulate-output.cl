// Sums are gathered in a write-only buffer.
// launch: --global 16 --local 8 --write-only out in=iota:64 out=zeros:16
// expect: access-mode
// threads: 16
// says: out
kernel void k(global const float *in, global float *out) {
  int i = get_global_id(0);
#ifdef FIXED
  out[i] = dot(vload4(i, in), (float4)(1));
#else
  for (int j = 0; j < 4; j++)
    out[i] += in[4 * i + j]; // FAULT
#endif
}
