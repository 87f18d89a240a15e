kernel void store(global int *out) {
  __atomic_store_n(out, 0, __ATOMIC_RELAXED);
}
