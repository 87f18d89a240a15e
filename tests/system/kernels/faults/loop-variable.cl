// A variable declared in a loop is expected to keep its value from the round before.
// launch: --global 32 --local 16 in=iota:128 out=zeros:128
// expect: uninitialized
// threads: 32
// says: previous
kernel void k(global const int *in, global int *out) {
  int i = get_global_id(0);
#ifdef FIXED
  int previous;
#endif
  for (int j = 0; j < 4; j++) {
#ifndef FIXED
    int previous;
#endif
    if (j == 0) previous = 0;
    out[4 * i + j] = in[4 * i + j] - previous; // FAULT
    previous = in[4 * i + j];
  }
}
