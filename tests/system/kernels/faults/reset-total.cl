// One thread clears a total that every group adds to atomically.
// launch: --global 128 --local 32 in=iota:128 total=zeros:1
// expect: race
// says: total
kernel void k(global const int *in, global int *total) {
#ifndef FIXED
  if (get_global_id(0) == 0) *total = 0; // FAULT
#endif
  barrier(CLK_GLOBAL_MEM_FENCE);
  atomic_add(total, in[get_global_id(0)] + 1); // FAULT
}
