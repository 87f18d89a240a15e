/* Kernels to tune. Those that are slow are so by a factor that no noise can hide. */

#ifndef MODE
#define MODE 0
#endif

/* Takes time and gives 0, which the compiler cannot know. */
uint waste(uint rounds, uint seed) {
  uint state = seed | 1;
  for (uint i = 0; i < rounds; i++)
    state = (state * state + 2 * i) | 1;
  return state == UINT_MAX;
}

enum { SLOW = 100000 };

/* x += 1, so a run that did not start from the first contents shows. */
kernel void fast_at_32(global uint *x) {
  size_t i = get_global_id(0);
  x[i] += 1 + waste(get_local_size(0) == 32 ? 0 : SLOW, x[i]);
}

kernel void slow(global uint *x) {
  size_t i = get_global_id(0);
  x[i] += 1 + waste(SLOW, x[i]);
}

__attribute__((reqd_work_group_size(8, 1, 1))) kernel void quick(global uint *x, uint step) {
  x[get_global_id(0)] += step;
}

/* Each item reads what another wrote, so too little local memory would show. */
kernel void staged(global uint *x, local uint *scratch) {
  size_t size = get_local_size(0);
  size_t item = get_local_id(0);
  size_t first = get_global_id(0) - item;
  scratch[2 * item] = x[first + size - 1 - item];
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  x[first + item] = scratch[2 * (size - 1 - item)] + 1 + waste(size == 32 ? 0 : SLOW, item);
}

#if MODE == 5
#error five is not a mode
#endif

/* Mode 1 is the fast one. The others above 0 each go wrong in their own way. */
__attribute__((reqd_work_group_size(MODE == 6 ? 7 : 8, 1, 1))) kernel void
moody(global volatile uint *x, ulong far) {
  size_t i = get_global_id(0);
  x[i] += 1 + waste(MODE == 0 ? SLOW : 0, x[i]) + (MODE == 2 && i == 9);
  if (MODE == 3)
    x[far] = 1;
  while (MODE == 4 && x[0] != far)
    ;
}

typedef struct {
  long count;
  float3 place;
} record;

kernel void rough(global record *out) {
  size_t i = get_global_id(0);
  out[i].count = (1L << 60) + (MODE == 3 && i == 2);
  out[i].place = (float3)(NAN, MODE == 1 && i == 1 ? 1.0009765625f : 1, MODE == 2 ? 1e-6f : 0);
}
