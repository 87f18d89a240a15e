// A read-only buffer is used for scratch.
// launch: --global 32 --local 16 --read-only in in=iota:32 out=zeros:32
// expect: access-mode
// threads: 11
kernel void k(global int *in, global int *out) {
  int i = get_global_id(0);
#ifdef FIXED
  out[i] = min(in[i], 20);
#else
  if (in[i] > 20)
    in[i] = 20; // FAULT
  out[i] = in[i];
#endif
}
