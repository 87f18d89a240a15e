/* A grid has one item along each axis that it lacks. */
kernel void probe(global uint *out) {
  size_t id = get_global_id(0);
  out[id] = get_global_size(out[id] + UINT_MAX);
}
