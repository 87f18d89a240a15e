/* Variants that write `base` plus a mark of their own to each of `n` places, and kernels that count
 * their visits to a grid. */
#define VARIANT(name, mark, X, Y)                                                                  \
  __attribute__((reqd_work_group_size(X, Y, 1))) kernel void name(int n, int base,                 \
                                                                  global int *out) {               \
    size_t i = get_global_id(1) * get_global_size(0) + get_global_id(0);                           \
    if (i < n)                                                                                     \
      out[i] = base + mark;                                                                        \
  }

VARIANT(by64, 64, 64, 1)
VARIANT(by48, 48, 48, 1)
VARIANT(by10, 10, 10, 1)
VARIANT(by8x4, 84, 8, 4)

kernel void any_size(global int *out, int base, int n) {
  if (get_global_id(0) < n)
    out[get_global_id(0)] = base + 1;
}

__attribute__((reqd_work_group_size(16, 1, 1)))
kernel void staged(int n, int base, global int *out, local int *stage) {
  stage[get_local_id(0)] = base + 16;
  if (get_global_id(0) < n)
    out[get_global_id(0)] = stage[get_local_id(0)];
}

kernel void other_type(int n, float base, global int *out) {
  out[0] = n + base;
}

/* An item outside the grid would land on another's place, or on the spare one at the end. */
kernel void visit(uint width, global uint *visits) {
  visits[get_global_id(1) * width + get_global_id(0)] += 1;
}

kernel void visit_sized(global uint *visits, global uint *facts) {
  size_t at = 0;
  for (int axis = 2; axis >= 0; axis--)
    at = at * get_global_size(axis) + get_global_id(axis) - get_global_offset(axis);
  visits[at] += 1;
  facts[at] = get_global_size(0) + get_global_size(1) + get_global_size(2) +
              get_num_groups(0) * get_num_groups(1) * get_num_groups(2);
}

kernel void group_size(global uint *out) {
  out[get_global_id(0)] = get_local_size(0);
}

kernel void linger(uint rounds, global uint *out) {
  uint value = get_global_id(0);
  for (uint i = 0; i < rounds; i++)
    value = (value ^ value >> 7) * 1664525u + 1u;
  if (value == 0)
    *out = 1;
}
