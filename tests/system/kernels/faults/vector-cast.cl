// Rows of five floats are stored through a pointer to float4.
// launch: --global 16 --local 8 out=zeros:80
// expect: misaligned
// threads: 12
void put(global float *row, float4 quad) {
#ifdef FIXED
  vstore4(quad, 0, row);
#else
  *(global float4 *)row = quad; // FAULT
#endif
}
kernel void k(global float *out) {
  put(out + 5 * get_global_id(0), (float4)(1, 2, 3, 4));
}
