// The last thread writes one element past a local argument, where drivers leave padding.
// launch: --global 6 --local 6 out=zeros:6 tile=local:6
// expect: out-of-bounds
// threads: 1
// says: tile has 6 ints
kernel void k(global int *out, local int *tile) {
  int item = get_local_id(0), next = item + 1;
#ifdef FIXED
  next %= 6;
#endif
  tile[next] = item; // FAULT
  out[item] = item;
}
