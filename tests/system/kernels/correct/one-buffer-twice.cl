// One buffer is both arguments, and each thread keeps to its own elements.
// launch: --global 32 --local 16 in=iota:64 out=same:in
kernel void k(global const int *in, global int *out) {
  int i = get_global_id(0);
  out[2 * i] = in[2 * i + 1] * 3;
  out[2 * i + 1] = in[2 * i] + 1;
}
