// A barrier is taken to hold back other groups.
// launch: --global 128 --local 32 stage=zeros:128 out=zeros:128
// expect: race
// says: stage
kernel void k(global int *stage, global int *out) {
  int i = get_global_id(0);
  stage[i] = i + 1; // FAULT
  barrier(CLK_GLOBAL_MEM_FENCE);
#ifdef FIXED
  int next = i / 32 * 32 + (i + 1) % 32;
#else
  int next = (i + 1) % 128;
#endif
  out[i] = stage[next]; // FAULT
}
