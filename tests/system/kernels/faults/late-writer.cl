// Every group reads a value. The last one's barrier orders its write after its own reads alone.
// launch: --global 128 --local 32 seed=fill:4:7 out=zeros:128
// expect: race
// says: seed
kernel void k(global uint *seed, global uint *out) {
  int i = get_global_id(0);
#ifdef FIXED
  seed += get_group_id(0);
#endif
  out[i] = *seed * i; // FAULT
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (i == 127) *seed = 8; // FAULT
}
