// Threads race through two names for one buffer.
// launch: --global 32 --local 16 in=iota:33 out=same:in
// expect: race
kernel void k(global const int *in, global int *out) {
  int i = get_global_id(0), from = i + 1;
#ifdef FIXED
  from = in == out ? i : from;
#endif
  out[i] = 2 * in[from]; // FAULT
}
