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

/* Thread 0 waits for a flag, which the setter reaches only after the loop. */
kernel void flag(global volatile int *flags, int setter) {
  int i = get_global_id(0);
  while (i == 0 && !flags[0]) {}
  if (i == setter)
    flags[0] = 7;
  if (i == 0)
    flags[1] = flags[0];
}
