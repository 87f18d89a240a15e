// Atomics meet only atomics, or plain accesses across a barrier. All raise one flag alike.
// launch: --global 128 --local 32 in=iota:128 totals=zeros:2 seen=zeros:1 out=zeros:4
kernel void k(global const int *in, global int *totals, global int *seen, global int *out) {
  local int count;
  int value = in[get_global_id(0)];
  if (get_local_id(0) == 0) count = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (value % 3 == 0) atomic_inc(&count);
  atomic_add(&totals[0], value);
  atomic_max(&totals[1], value);
  *seen = 1;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 31) out[get_group_id(0)] = count;
}
