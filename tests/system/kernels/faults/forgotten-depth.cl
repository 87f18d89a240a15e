// The slot of a thread in a group of three dimensions leaves out z.
// launch: --global 4,4,4 --local 4,2,2 out=zeros:64
// expect: race
// says: slots
kernel void k(global short *out) {
  local short slots[16];
  int slot = get_local_id(1) * 4 + get_local_id(0);
#ifdef FIXED
  slot += get_local_id(2) * 8;
#endif
  int i = (get_global_id(2) * 4 + get_global_id(1)) * 4 + get_global_id(0);
  slots[slot] = i; // FAULT
  barrier(CLK_LOCAL_MEM_FENCE);
  out[i] = slots[slot ^ 1];
}
