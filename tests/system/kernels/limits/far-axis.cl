/* An axis that the grid lacks must not pass for its first. */
kernel void probe(global uint *out) {
  size_t id = get_global_id(0);
  out[id] = get_global_size(out[id] + UINT_MAX) != get_global_size(0);
}
