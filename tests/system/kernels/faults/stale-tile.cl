// The last group fills part of its tile and reads the rest, which earlier groups did fill.
// launch: --global 128 --local 32 in=iota:120 out=zeros:128 tile=local:32 n=120
// expect: uninitialized
// threads: 8
// says: tile
kernel void k(global const uchar *in, global int *out, local uchar *tile, int n) {
  int i = get_global_id(0), item = get_local_id(0);
  if (i < n) tile[item] = in[i];
#ifdef FIXED
  else tile[item] = 0;
#endif
  barrier(CLK_LOCAL_MEM_FENCE);
  out[i] = tile[31 - item]; // FAULT
}
