kernel void probe(global uint *out) {
  int id = get_global_id(0) % 5;
  struct { int list[5]; int index; } some = {{1, 2, 3, 4, 5}, id};
  out[get_global_id(0)] = some.list[some.index] + ((int[]){6, 7, 8, 9, 10})[id] == 7 + 2 * id;
}
