// A filter that is right for two buffers is given the same one twice.
// launch: --global 64 --local 16 in=iota:65 out=same:in
// expect: race
kernel void k(global const int *in, global int *out) {
  int i = get_global_id(0);
#ifdef FIXED
  out[i] = 2 * in[i] + 1;
#else
  out[i] = in[i] + in[i + 1] + 1; // FAULT
#endif
}
