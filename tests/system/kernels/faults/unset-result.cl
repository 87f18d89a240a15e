// A helper fails without setting its result, and the caller does not look.
// launch: --global 32 --local 16 in=iota:32 out=zeros:32
// expect: uninitialized
// threads: 4
// says: root
bool solve(float square, float *result) {
  if (square < 0) return false;
  *result = sqrt(square);
  return true;
}
kernel void k(global const float *in, global float *out) {
  float root;
  bool solved = solve(in[get_global_id(0)] - 4, &root);
#ifdef FIXED
  if (!solved) return;
#endif
  out[get_global_id(0)] = 2 * root; // FAULT
}
