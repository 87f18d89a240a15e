// A tile is copied out before all threads have filled it.
// launch: --global 64 --local 32 out=zeros:64
// expect: race
// says: tile
kernel void k(global int *out) {
  local int tile[32];
  int i = get_local_id(0);
  tile[i] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  tile[31 - i] = i + 1; // FAULT
#ifdef FIXED
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
  event_t copied = async_work_group_copy(out + 32 * get_group_id(0), tile, 32, 0); // FAULT
  wait_group_events(1, &copied);
}
