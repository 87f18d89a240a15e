// A word is read from a union of which three bytes were set.
// launch: --global 16 --local 16 out=zeros:16
// expect: uninitialized
// threads: 16
// says: colour
kernel void k(global uint *out) {
  union {
    uchar bytes[4];
    uint word;
  } colour;
  for (int j = 0; j < 3; j++) colour.bytes[j] = get_global_id(0) + j;
#ifdef FIXED
  colour.bytes[3] = 255;
#endif
  out[get_global_id(0)] = colour.word; // FAULT
}
