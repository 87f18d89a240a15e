/* It starts from the optimal size. An exact grid gets a dividing size near that, and if all of
 * those are poor, the optimal size itself with partial groups at the far edges. */
#include "client/lib/launch/default_local.h"

#include "client/lib/launch/group_size.h"

#include <sys/param.h>

enum {
  FULL_GROUP = 256,
  STRIDING_CPU_GROUP = 32,
  WARP = 32,         /* a smaller group leaves lanes idle */
  NARROWEST_ROW = 8, /* a narrower one wastes most of each memory transaction */
};

struct choice {
  const heddle_kernel_info *kernel;
  const struct group_limits *limits;
  uint64_t grid[3]; /* each axis rounded up to a power of two, unless it is exact */
  uint64_t budget;  /* work items in a group */
};

static uint64_t power_above(uint64_t extent) {
  uint64_t power = 1;
  while (power < extent)
    power *= 2;
  return power;
}

/* Given only their number, groups share out their work in loops. A CPU runs a group's items one
 * after another, so each further item just adds a stride through memory and a pass at each barrier.
 * But where the stride is the whole grid, a group must be wide enough to use up cache lines. */
static uint64_t cpu_group_budget(const heddle_kernel_info *kernel) {
  if (!kernel->reflected || !kernel->uses_groups || !kernel->loops)
    return FULL_GROUP;
  return kernel->uses_global_size ? STRIDING_CPU_GROUP : 1;
}

static struct choice choice_of(heddle_extent_unit unit, const heddle_kernel_info *kernel,
                               const struct group_limits *limits, const heddle_grid *grid) {
  struct choice choice = {kernel, limits, {1, 1, 1}, MIN(FULL_GROUP, limits->total)};
  if (kernel->max_group_size)
    choice.budget = MIN(choice.budget, kernel->max_group_size);
  if (unit == HEDDLE_EXTENT_GROUPS && limits->cpus_only)
    choice.budget = MIN(choice.budget, cpu_group_budget(kernel));
  for (uint32_t axis = 0; axis < grid->dimensions; axis++) {
    if (unit == HEDDLE_EXTENT_EXACT)
      choice.grid[axis] = grid->global[axis];
    else
      choice.grid[axis] =
          unit == HEDDLE_EXTENT_ITEMS ? power_above(grid->global[axis]) : FULL_GROUP;
  }
  return choice;
}

/* A kernel that uses its group is likeliest to expect a square. Any other first gets a warp along
 * x, where neighbours usually touch neighbouring memory. */
static void optimal(const struct choice *choice, uint64_t local[3]) {
  const uint64_t *room = choice->limits->extent;
  local[0] = local[1] = local[2] = 1;
  if (!choice->kernel->uses_groups)
    group_grow(choice->grid, choice->budget, (uint64_t[]){MIN(room[0], WARP), 1, 1}, local);
  group_grow(choice->grid, choice->budget, room, local);
}

/* Prefers a divisor that fills whole vectors to a slightly larger one. For a kernel that uses its
 * group that means a power of two, which reductions often assume. */
static uint64_t good_divisor(uint64_t extent, uint64_t limit, bool uses_groups) {
  uint64_t largest = MIN(extent, limit);
  while (extent % largest)
    largest--;
  for (uint64_t size = largest / WARP * WARP; !uses_groups && 2 * size > largest; size -= WARP)
    if (extent % size == 0)
      return size;
  uint64_t power = extent & -extent;
  while (power > limit)
    power /= 2;
  return (uses_groups && power >= WARP) || 2 * power > largest ? power : largest;
}

static bool divides(const uint64_t local[3], const uint64_t grid[3]) {
  return !(grid[0] % local[0] || grid[1] % local[1] || grid[2] % local[2]);
}

/* Gives each axis a divisor within its optimal size, then lets each take what the others left. */
static void dividing(const struct choice *choice, uint64_t local[3]) {
  optimal(choice, local);
  if (divides(local, choice->grid))
    return;
  bool uses_groups = choice->kernel->uses_groups;
  for (int axis = 0; axis < 3; axis++)
    local[axis] = good_divisor(choice->grid[axis], local[axis], uses_groups);
  for (int axis = 0; axis < 3; axis++) {
    local[axis] = 1;
    uint64_t limit = MIN(choice->budget / axes_volume(local), choice->limits->extent[axis]);
    local[axis] = good_divisor(choice->grid[axis], limit, uses_groups);
  }
}

static bool is_poor(const struct choice *choice, const uint64_t local[3]) {
  uint64_t best[3];
  optimal(choice, best);
  return axes_volume(local) < MIN(axes_volume(best) / 2, WARP) ||
         local[0] < MIN(best[0] / 2, NARROWEST_ROW);
}

/* A small grid gets smaller groups, so that every compute unit has one, unless the kernel could
 * tell the difference. */
static struct choice shrunk(struct choice choice) {
  while (!choice.kernel->uses_groups && choice.budget > WARP &&
         axes_volume(choice.grid) / choice.budget < choice.limits->compute_units)
    choice.budget /= 2;
  return choice;
}

void default_dividing_local(heddle_extent_unit unit, const heddle_kernel_info *kernel,
                            const struct group_limits *limits, const heddle_grid *grid,
                            uint64_t local[3]) {
  struct choice full = choice_of(unit, kernel, limits, grid);
  if (unit != HEDDLE_EXTENT_EXACT) {
    optimal(&full, local);
    return;
  }
  struct choice small = shrunk(full);
  dividing(&small, local);
  if (small.budget < full.budget && is_poor(&small, local))
    dividing(&full, local);
}

/* Partial groups are launched at offsets, which NVIDIA's driver keeps in 32 bits. */
static bool may_be_partial(const heddle_launch_options *options, const heddle_kernel_info *kernel,
                           const heddle_grid *grid) {
  for (int axis = 0; axis < 3; axis++)
    if (grid->offset[axis] + grid->global[axis] > INT32_MAX)
      return false;
  return options->unit == HEDDLE_EXTENT_EXACT && kernel->allows_partial_groups &&
         !launch_is_resumable(options);
}

void default_local(const heddle_launch_options *options, const heddle_kernel_info *kernel,
                   const struct group_limits *limits, const heddle_grid *grid, uint64_t local[3]) {
  default_dividing_local(options->unit, kernel, limits, grid, local);
  if (!may_be_partial(options, kernel, grid))
    return;
  struct choice choice = shrunk(choice_of(options->unit, kernel, limits, grid));
  if (is_poor(&choice, local))
    optimal(&choice, local);
}
