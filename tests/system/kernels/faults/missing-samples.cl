// A NaN comes in with the data.
// launch: --global 32 --local 16 --checks default,nan in=iota:32 gaps=fill:32:nan out=zeros:32
// expect: nan
// label: input
// threads: 4
kernel void k(global const float *in, global const float *gaps, global float *out) {
  int i = get_global_id(0);
  float sample = in[i];
#ifndef FIXED
  if (i % 8 == 0) sample = gaps[i]; // FAULT
#endif
  out[i] = 2 * sample;
}
