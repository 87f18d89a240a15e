// Triples are stored four at a time, so each runs into the next.
// launch: --global 32 --local 8 out=zeros:97
// expect: race
// says: out
kernel void k(global float *out) {
  int i = get_global_id(0);
#ifdef FIXED
  vstore3((float3)(i + 1), i, out);
#else
  vstore4((float4)(i + 1), 0, out + 3 * i); // FAULT
#endif
}
