/* Kernels whose length is set by `rounds`, and whose result the host can work out at once. */

/* Steps a linear congruential generator. */
uint churned(uint value, uint rounds) {
  for (uint i = 0; i < rounds; i++)
    value = value * 1664525u + 1013904223u;
  return value;
}

/* Adds to y, so that a group which runs twice shows as clearly as one that never runs. */
kernel void churn(global const uint *x, global uint *y, uint rounds) {
  size_t i = get_global_id(0);
  y[i] += churned(x[i], rounds);
}

kernel void churn_by_group(global const uint *x, global uint *y, uint rounds) {
  size_t i = get_global_id(0);
  y[i] += churned(x[i], rounds) + get_group_id(0) * get_num_groups(0);
}

kernel void count(global uint *total) {
  atomic_inc(total);
}

kernel void announce(global uint *y) {
  y[get_global_id(0)] = 1;
  printf("item %u\n", (uint)get_global_id(0));
}

kernel void await_flag(volatile global uint *flag, global uint *y) {
  while (!*flag)
    ;
  y[get_global_id(0)] = *flag;
}

/* Takes as long as rounds[0] says, which `heddle set` can cut short. */
kernel void dawdle(global const uint *rounds, global uint *visits, global uint *y) {
  size_t i = get_global_id(0);
  visits[i] += 1;
  y[i] = churned(i, rounds[0]);
}
