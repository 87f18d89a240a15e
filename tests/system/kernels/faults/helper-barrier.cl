// A helper with a barrier in it is called by the upper rows of a group alone.
// launch: --global 8,8 --local 8,4 out=zeros:64
// expect: barrier-divergence
int broadcast(local int *cell, int value) {
  if (get_local_id(0) == 0 && get_local_id(1) == 0) *cell = value;
  barrier(CLK_LOCAL_MEM_FENCE); // FAULT
  return value;
}
kernel void k(global int *out) {
  local int cell;
  int at = get_global_id(1) * 8 + get_global_id(0);
#ifndef FIXED
  if (get_local_id(1) < 3)
#endif
    out[at] = broadcast(&cell, at);
}
