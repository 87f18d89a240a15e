// An asynchronous copy is given a size in bytes where it takes elements.
// launch: --global 16 --local 16 in=iota:64 out=zeros:16
// expect: out-of-bounds
// says: staged
kernel void k(global const int *in, global int *out) {
  local int staged[16];
  staged[get_local_id(0)] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
#ifdef FIXED
  size_t count = 16;
#else
  size_t count = sizeof staged;
#endif
  event_t copied = async_work_group_copy(staged, in, count, 0); // FAULT
  wait_group_events(1, &copied);
  out[get_global_id(0)] = staged[15 - get_local_id(0)];
}
