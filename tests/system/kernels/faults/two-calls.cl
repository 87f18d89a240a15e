// Both halves of a group reach one barrier, but through different calls.
// launch: --global 32 --local 32 out=zeros:32
// expect: barrier-divergence
void synchronise(void) {
  barrier(CLK_GLOBAL_MEM_FENCE); // FAULT
}
kernel void k(global int *out) {
  int i = get_local_id(0);
#ifdef FIXED
  bool odd = get_group_id(0) % 2;
#else
  bool odd = i % 2;
#endif
  if (odd) {
    out[i] = 1;
    synchronise(); // FAULT
  } else {
    synchronise(); // FAULT
    out[i] = 2;
  }
}
