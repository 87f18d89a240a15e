// A pointer chosen at run time is indexed as if both buffers were as long as the longer.
// launch: --global 64 --local 16 fine=iota:64 coarse=iota:32 out=zeros:64
// expect: out-of-bounds
// threads: 16
// says: coarse
global const int *level(int which, global const int *first, global const int *second) {
  return which ? second : first;
}
kernel void k(global const int *fine, global const int *coarse, global int *out) {
  int i = get_global_id(0), at = i;
#ifdef FIXED
  at >>= i & 1;
#endif
  out[i] = level(i & 1, fine, coarse)[at]; // FAULT
}
