// The largest value falls in a bin past the last, in a local argument.
// launch: --global 64 --local 64 in=iota:64 out=zeros:9 bins=local:9
// expect: out-of-bounds
// threads: 1
// says: bins
kernel void k(global const int *in, global int *out, local int *bins) {
  int i = get_local_id(0);
  if (i < 9) bins[i] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  int bin = in[i] * 9 / 63;
#ifdef FIXED
  bin = min(bin, 8);
#endif
  atomic_inc(&bins[bin]); // FAULT
  barrier(CLK_LOCAL_MEM_FENCE);
  if (i < 9) out[i] = bins[i];
}
