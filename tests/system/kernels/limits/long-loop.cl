kernel void probe(global uint *out) {
  size_t id = get_global_id(0);
  uint trips = 0;
  while (trips < 100000 + ((volatile global uint *)out)[id])
    trips++;
  out[id] = trips == 100000;
}
