// A counter is read plainly while others still add to it.
// launch: --global 64 --local 32 out=zeros:64
// expect: race
// says: count
kernel void k(global int *out) {
  local int count;
  if (get_local_id(0) == 0) count = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_inc(&count); // FAULT
#ifdef FIXED
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
  out[get_global_id(0)] = count; // FAULT
}
