// A loop takes one tap too many from a constant argument.
// launch: --global 32 --local 16 in=iota:40 taps=fill:5:1 out=zeros:32 radius=2
// expect: out-of-bounds
// threads: 32
// says: taps
kernel void k(global const float *in, constant float *taps, global float *out, int radius) {
  int i = get_global_id(0), last = 2 * radius + 1;
#ifdef FIXED
  last -= 1;
#endif
  float sum = 0;
  for (int t = 0; t <= last; t++)
    sum += taps[t] * in[i + t]; // FAULT
  out[i] = sum;
}
