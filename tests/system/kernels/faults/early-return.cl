// Threads past the end leave before a barrier.
// launch: --global 128 --local 64 in=iota:100 out=zeros:100 n=100
// expect: barrier-divergence
// says: 36
// says: 28
kernel void k(global const int *in, global int *out, int n) {
  local int first;
  int i = get_global_id(0);
#ifndef FIXED
  if (i >= n) return;
#endif
  if (get_local_id(0) == 0) first = in[i];
  barrier(CLK_LOCAL_MEM_FENCE); // FAULT
  if (i < n) out[i] = in[i] - first;
}
