// A local counter is added to atomically, but never cleared.
// launch: --global 64 --local 32 out=zeros:64
// expect: uninitialized
// says: cursor
kernel void k(global int *out) {
  local int cursor;
#ifdef FIXED
  if (get_local_id(0) == 0) cursor = 0;
#endif
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] = atomic_inc(&cursor); // FAULT
}
