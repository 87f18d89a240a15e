// The first group writes a value and reads it after a barrier. The last reads it too.
// launch: --global 128 --local 32 scale=zeros:1 out=zeros:128
// expect: race
// says: scale
kernel void k(global int *scale, global int *out) {
  int i = get_global_id(0), group = get_group_id(0);
  if (i == 0) *scale = 3; // FAULT
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (group == 0) out[i] = *scale;
#ifndef FIXED
  if (group == 3) out[i] = *scale; // FAULT
#endif
}
