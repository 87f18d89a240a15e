// Words are read through a cast from records of six bytes.
// launch: --global 32 --local 16 bytes=iota:192 out=zeros:32
// expect: misaligned
// threads: 16
kernel void k(global const uchar *bytes, global uint *out) {
  int i = get_global_id(0);
#ifdef FIXED
  out[i] = as_uint(vload4(0, bytes + 6 * i));
#else
  out[i] = *(global const uint *)(bytes + 6 * i); // FAULT
#endif
}
