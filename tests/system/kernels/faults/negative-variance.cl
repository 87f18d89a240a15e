// A built-in makes a NaN of a negative number.
// launch: --global 32 --local 16 --checks default,nan in=iota:32 out=zeros:32
// expect: nan
// threads: 3
kernel void k(global const float *in, global float *out) {
  float variance = in[get_global_id(0)] - 3;
#ifdef FIXED
  variance = fmax(variance, 0);
#endif
  float deviation = sqrt(variance); // FAULT
  out[get_global_id(0)] = deviation + 1;
}
