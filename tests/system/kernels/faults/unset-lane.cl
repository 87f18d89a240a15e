// A length is taken of four lanes, of which three were set.
// launch: --global 32 --local 16 in=iota:96 out=zeros:32
// expect: uninitialized
// threads: 32
// says: direction
kernel void k(global const float *in, global float *out) {
  float4 direction;
  direction.xyz = vload3(get_global_id(0), in);
#ifdef FIXED
  direction.w = 0;
#endif
  out[get_global_id(0)] = dot(direction, direction); // FAULT
}
