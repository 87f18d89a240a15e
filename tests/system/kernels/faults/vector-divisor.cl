// One lane of a vector divisor is zero.
// launch: --global 32 --local 16 out=zeros:32
// expect: divide-by-zero
// threads: 2
kernel void k(global int4 *out) {
  int i = get_global_id(0);
  int4 counts = (int4)(1, 2, i - 5, i - 20);
#ifdef FIXED
  counts = max(counts, 1);
#endif
  out[i] = (int4)(1000) / counts; // FAULT
}
