// A subscript picks a lane that the vector does not have.
// launch: --global 4 --local 4 in=iota:16 out=zeros:4
// expect: out-of-bounds
// threads: 1
// says: index 4 on a vector of 4
kernel void k(global const int4 *in, global int *out) {
  int i = get_global_id(0), next = i + 1;
#ifdef FIXED
  next %= 4;
#endif
  int4 row = in[i];
  row[i] = 0;
  out[i] = row[next]; // FAULT
}
