// One thread reads a union's word while another writes a half of it.
// launch: --global 32 --local 32 out=zeros:32
// expect: race
typedef union {
  uint word;
  ushort halves[2];
} pair;
kernel void k(global uint *out) {
  local pair pairs[16];
  int i = get_local_id(0);
  if (i < 16) pairs[i].word = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  pairs[i / 2].halves[i % 2] = i + 1; // FAULT
#ifdef FIXED
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
  out[i] = pairs[i / 2].word; // FAULT
}
