// Half of a private array of shorts is cleared.
// launch: --global 32 --local 16 in=iota:32 out=zeros:32
// expect: uninitialized
// threads: 16
// says: counts
kernel void k(global const uint *in, global int *out) {
  short counts[8];
#ifdef FIXED
  int cleared = 8;
#else
  int cleared = 4;
#endif
  for (int j = 0; j < cleared; j++) counts[j] = 0;
  out[get_global_id(0)] = counts[in[get_global_id(0)] % 8] + 1; // FAULT
}
