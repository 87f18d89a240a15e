// Pixels of three bytes are stored in a buffer that is one byte short.
// launch: --global 4,4,2 --local 2,2,2 out=zeros:95
// expect: out-of-bounds
// threads: 1
// says: out
kernel void k(global uchar *out) {
  int i = (get_global_id(2) * 4 + get_global_id(1)) * 4 + get_global_id(0);
#ifdef FIXED
  if (i == 31) return;
#endif
  vstore3((uchar3)(i, 2 * i, 3 * i), i, out); // FAULT
}
