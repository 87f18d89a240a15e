// All threads read the pivot, and the first, which read it too, overwrites it.
// launch: --global 64 --local 64 in=iota:64 out=zeros:64
// expect: race
// says: row
kernel void k(global const float *in, global float *out) {
  local float row[64];
  int i = get_local_id(0);
  row[i] = in[i] + 2;
  barrier(CLK_LOCAL_MEM_FENCE);
  float pivot = row[0]; // FAULT
#ifdef FIXED
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
  row[i] /= pivot; // FAULT
  out[i] = row[i];
}
