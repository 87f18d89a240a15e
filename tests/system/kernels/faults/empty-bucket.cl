// A remainder is taken by the size of a bucket that may be empty.
// launch: --global 64 --local 16 sizes=iota:8 out=zeros:64
// expect: divide-by-zero
// threads: 8
ulong place(ulong hash, ulong size) {
#ifdef FIXED
  if (size == 0) return 0;
#endif
  return hash % size; // FAULT
}
kernel void k(global const uint *sizes, global ulong *out) {
  size_t i = get_global_id(0);
  out[i] = place(i * 2654435761u, sizes[i % 8]);
}
