// Two threads each update their half of one byte.
// launch: --global 64 --local 16 packed=zeros:64
// expect: race
// says: packed
kernel void k(global uchar *packed) {
  int i = get_global_id(0);
#ifdef FIXED
  int at = i;
#else
  int at = i / 2;
#endif
  packed[at] |= (i % 15 + 1) << i % 2 * 4; // FAULT
}
