#include "split_model.h"

#include <stdlib.h>
#include <string.h>
#include <sys/types.h>

typedef unsigned char uchar;

static heddle_grid launched;
static size_t group_id[3];
static size_t local_id[3];
static bool met_barrier;

static uint get_work_dim(void) {
  return launched.dimensions;
}

static size_t get_global_size(uint axis) {
  return axis < launched.dimensions ? launched.global[axis] : 1;
}

static size_t get_local_size(uint axis) {
  return axis < launched.dimensions ? launched.local[axis] : 1;
}

static size_t get_global_offset(uint axis) {
  return axis < launched.dimensions ? launched.offset[axis] : 0;
}

static size_t get_num_groups(uint axis) {
  return get_global_size(axis) / get_local_size(axis);
}

static size_t get_group_id(uint axis) {
  return axis < launched.dimensions ? group_id[axis] : 0;
}

static size_t get_local_id(uint axis) {
  return axis < launched.dimensions ? local_id[axis] : 0;
}

static size_t get_global_id(uint axis) {
  return get_global_offset(axis) + get_group_id(axis) * get_local_size(axis) + get_local_id(axis);
}

#define kernel static __attribute__((unused))
#define global
#define local static
#define barrier(flags) (met_barrier = true)
#define atomic_add(pointer, value) (*(pointer) += (value))
#include "kernels/split.cl"
#undef kernel
#undef global
#undef local

#define PATTERNS(X)                                                                                \
  X(scatter, sizeof(uint), sizeof(uint))                                                           \
  X(bytes, 1, 1)                                                                                   \
  X(agree, sizeof(uint), sizeof(ulong))                                                            \
  X(in_place, sizeof(uint), sizeof(uint))                                                          \
  X(interleave, 2 * sizeof(ushort), 2 * sizeof(ushort))                                            \
  X(members, sizeof(uint), sizeof(struct mixed))                                                   \
  X(histogram, sizeof(uint), sizeof(uint))                                                         \
  X(ids, sizeof(uint), IDS_PER_ITEM * sizeof(uint))                                                \
  X(tiles, sizeof(uint), sizeof(uint))

#define DEFINE_RUNNER(name, x_bytes, y_bytes)                                                      \
  static void run_##name(void *x, void *y, const void *plan) {                                     \
    name(x, y, *(const struct plan *)plan);                                                        \
  }
PATTERNS(DEFINE_RUNNER)

const struct pattern *model_pattern(const char *kernel) {
#define ROW(name, x_bytes, y_bytes) {#name, x_bytes, y_bytes, run_##name},
  static const struct pattern patterns[] = {PATTERNS(ROW)};
  for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++)
    if (strcmp(patterns[i].kernel, kernel) == 0)
      return &patterns[i];
  abort();
}

static struct plan plan_of(const heddle_grid *grid, uint32_t salt) {
  struct plan plan = {.items = 1, .salt = salt, .axes = {0, 1, 2, salt % 2 ? 3 : salt | 4}};
  for (int axis = 0; axis < 3; axis++) {
    plan.offset[axis] = (uint)grid->offset[axis];
    plan.size[axis] = (uint)grid->global[axis];
    plan.items *= plan.size[axis];
  }
  return plan;
}

heddle_status model_set_plan(heddle_kernel *kernel, const heddle_grid *grid, uint32_t salt) {
  struct plan plan = plan_of(grid, salt);
  return heddle_set_bytes(kernel, "plan", &plan, sizeof plan);
}

/* Counts through a box from all zeros, and gives false on coming back there. */
static bool step(size_t id[3], size_t (*size)(uint)) {
  for (uint axis = 0; axis < 3; axis++) {
    id[axis] = (id[axis] + 1) % size(axis);
    if (id[axis])
      return true;
  }
  return false;
}

static void run_group(const struct pattern *pattern, void *x, void *y, const struct plan *plan) {
  do
    pattern->run_item(x, y, plan);
  while (step(local_id, get_local_size));
}

void model_launch(const struct pattern *pattern, const heddle_grid *grid, uint32_t salt, void *x,
                  void *y) {
  const struct plan plan = plan_of(grid, salt);
  launched = *grid;
  do {
    met_barrier = false;
    run_group(pattern, x, y, &plan);
    /* The one kernel with a barrier only overwrites, so a second pass sees a full tile. */
    if (met_barrier)
      run_group(pattern, x, y, &plan);
  } while (step(group_id, get_num_groups));
}
