/* Kernels for test_warps.py, which finds lines by the names in the comments. A group is two warps. */
#ifndef WIDTH
#define WIDTH 8
#endif

kernel void uneven(global uint *out) {
  local volatile uint ring[2 * WIDTH];
  uint i = get_local_id(0), lane = i % WIDTH, sum = 0;
  ring[i] = i; /* @first */
  for (uint n = 0; n < lane; n++)
    sum += n;                                          /* @add */
  ring[i] = ring[i - lane + (lane + 1) % WIDTH] + sum; /* @exchange */
  out[get_global_id(0)] = ring[i];
}

typedef struct {
  uint value;
  char tag;
} item;

kernel void rotate_structs(global uint *out) {
  local item ring[2 * WIDTH];
  uint i = get_local_id(0), lane = i % WIDTH;
  ring[i].value = lane;
  ring[i] = ring[i - lane + (lane + WIDTH - 1) % WIDTH];
  out[get_global_id(0)] = ring[i].value;
}

/* The lane that gets the lock leaves the loop, where natively it may wait for the rest for ever. */
kernel void naive_lock(global volatile int *lock, global volatile int *count) {
  while (atomic_cmpxchg(lock, 0, 1)) {}
  *count += 1; /* @locked */
  mem_fence(CLK_GLOBAL_MEM_FENCE);
  atomic_xchg(lock, 0);
}

kernel void careful_lock(global volatile int *lock, global volatile int *count) {
  bool done = false;
  while (!done) {
    if (!atomic_cmpxchg(lock, 0, 1)) {
      *count += 1;
      mem_fence(CLK_GLOBAL_MEM_FENCE);
      atomic_xchg(lock, 0);
      done = true;
    }
  }
}

/* The loop reads volatile memory and branches on it, but no lane waits for another there. */
kernel void long_and_uneven(global uint *out) {
  local volatile uint ring[2 * WIDTH];
  uint i = get_local_id(0), lane = i % WIDTH, odd = 0;
  ring[i] = i;
  for (uint n = 0; n < lane % 2 * 5000; n++)
    if (ring[i] % 2)
      odd++;
  ring[i] = odd;
  out[get_global_id(0)] = ring[i ^ 1];
}

void look(global volatile int *flag, bool *seen) {
  if (*flag)
    *seen = true;
}

/* Thread 0 waits for a flag in one of several ways. The setter gets to it only after those loops. */
kernel void flag(global volatile int *flags, int way, int setter) {
  int i = get_global_id(0);
  way = i == 0 ? way : -1;
  while (way == 0 && !flags[0]) {}
  for (bool done = way != 1; !done;)
    if (flags[0])
      done = true;
  while (way == 2) {
    if (!flags[0])
      continue;
    break;
  }
  for (int any = way != 3; !any;)
    for (int k = 0; k < 2; k++)
      any |= flags[k];
  for (bool seen = way != 4; !seen;)
    look(flags, &seen);
  if (i == setter)
    flags[0] = 7;
  if (i == 0)
    flags[1] = flags[0];
}
