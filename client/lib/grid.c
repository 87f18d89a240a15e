#include "client/lib/grid.h"

#include "client/lib/error.h"
#include "proto/rules.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

enum {
  DEFAULT_GROUP_SIZE = 256,
  SMALLEST_SHRUNK_GROUP = 32, /* below a warp, more groups gain nothing */
};

struct size_text {
  char text[3 * sizeof "18446744073709551615"];
};

static struct size_text size_text(const uint64_t size[3], uint32_t dimensions) {
  struct size_text result = {""};
  for (uint32_t axis = 0; axis < dimensions; axis++) {
    size_t length = strlen(result.text);
    snprintf(result.text + length, sizeof result.text - length, "%s%" PRIu64, axis ? "," : "",
             size[axis]);
  }
  return result;
}

/* UINT64_MAX on overflow. */
static uint64_t volume(const uint64_t size[3]) {
  uint64_t total;
  if (__builtin_mul_overflow(size[0], size[1], &total) ||
      __builtin_mul_overflow(total, size[2], &total))
    return UINT64_MAX;
  return total;
}

/* Pads a size with ones. Gives its number of axes, or -1 if a zero comes before a nonzero one. */
static int pad_axes(const uint64_t given[3], uint64_t size[3]) {
  int count = 0;
  bool gap = false;
  for (int axis = 0; axis < 3; axis++) {
    size[axis] = given[axis] ? given[axis] : 1;
    gap |= given[axis] && count < axis;
    count += given[axis] != 0;
  }
  return gap ? -1 : count;
}

/* Prefers the larger of the powers of two that fit when one is nearly as large as any divisor, so
 * that groups fill whole vectors. */
static uint64_t good_divisor(uint64_t extent, uint64_t limit) {
  uint64_t largest = MIN(extent, limit);
  while (extent % largest)
    largest--;
  uint64_t power = extent & -extent;
  while (power > limit)
    power /= 2;
  return power >= SMALLEST_SHRUNK_GROUP || 2 * power > largest ? power : largest;
}

static uint64_t covering_power(uint64_t extent, uint64_t limit) {
  uint64_t power = 1;
  while (power < extent && 2 * power <= limit)
    power *= 2;
  return power;
}

/* Gives each axis a fair part of `budget`, then lets each take what the others left. */
static void choose_local(const heddle_grid *grid, heddle_extent_unit unit, uint64_t budget,
                         const struct group_limits *limits, uint64_t local[3]) {
  static const uint64_t fair[3][3] = {{UINT64_MAX, 1, 1}, {16, 16, 1}, {8, 8, 4}};
  local[0] = local[1] = local[2] = 1;
  for (uint32_t step = 0; step < 2 * grid->dimensions; step++) {
    uint32_t axis = step % grid->dimensions;
    local[axis] = 1;
    uint64_t limit = MIN(budget / volume(local), limits->extent[axis]);
    if (step < grid->dimensions)
      limit = MIN(limit, fair[grid->dimensions - 1][axis]);
    if (unit == HEDDLE_EXTENT_EXACT)
      local[axis] = good_divisor(grid->global[axis], limit);
    else
      local[axis] = covering_power(unit == HEDDLE_EXTENT_ITEMS ? grid->global[axis] : limit, limit);
  }
}

static void default_local(const heddle_kernel_info *kernel, const struct group_limits *limits,
                          heddle_extent_unit unit, const heddle_grid *grid, uint64_t local[3]) {
  uint64_t budget = MIN(DEFAULT_GROUP_SIZE, limits->total);
  if (kernel->max_group_size)
    budget = MIN(budget, kernel->max_group_size);
  /* A small grid gets smaller groups, so that every compute unit has one, unless the kernel could
   * tell the difference. */
  if (!kernel->uses_groups && unit == HEDDLE_EXTENT_EXACT)
    while (budget > SMALLEST_SHRUNK_GROUP && volume(grid->global) / budget < limits->compute_units)
      budget /= 2;
  choose_local(grid, unit, budget, limits, local);
}

static heddle_status check_local(const heddle_kernel_info *kernel,
                                 const struct group_limits *limits, heddle_extent_unit unit,
                                 const heddle_grid *grid) {
  uint32_t dimensions = grid->dimensions;
  const uint64_t *required = kernel->required_group_size;
  if (required[0] && memcmp(required, grid->local, sizeof grid->local) != 0)
    return fail(HEDDLE_INVALID, "%s requires a local size of %s, not %s", kernel->name,
                size_text(required, 3).text, size_text(grid->local, dimensions).text);

  uint64_t works[3];
  for (uint32_t axis = 0; axis < 3; axis++) {
    if (axis >= dimensions && grid->local[axis] > 1)
      return fail(HEDDLE_INVALID, "the local size %s has more axes than the global size %s",
                  size_text(grid->local, axis + 1).text, size_text(grid->global, dimensions).text);
    if (grid->local[axis] > limits->extent[axis] && volume(grid->local) <= limits->total) {
      default_local(kernel, limits, unit, grid, works);
      return fail(HEDDLE_INVALID,
                  "the local size %s passes the device's limit of %" PRIu64 " on the %c axis\n"
                  "a local size of %s works",
                  size_text(grid->local, dimensions).text, limits->extent[axis], "xyz"[axis],
                  size_text(works, dimensions).text);
    }
  }
  if (volume(grid->local) <= limits->total)
    return HEDDLE_OK;
  default_local(kernel, limits, unit, grid, works);
  return fail(HEDDLE_INVALID,
              "the local size %s passes the device's limit of %" PRIu64 " work items in a group\n"
              "a local size of %s works",
              size_text(grid->local, dimensions).text, limits->total,
              size_text(works, dimensions).text);
}

static heddle_status refuse_remainder(const heddle_kernel_info *kernel, const heddle_grid *grid) {
  uint64_t rounded[3];
  uint64_t dividing[3];
  for (int axis = 0; axis < 3; axis++) {
    rounded[axis] = roundup(grid->global[axis], grid->local[axis]);
    for (dividing[axis] = grid->local[axis]; grid->global[axis] % dividing[axis];)
      dividing[axis]--;
  }
  uint32_t dimensions = grid->dimensions;
  error_set("the global size %s is not a multiple of the local size %s\n"
            "launch by items to round it up to %s",
            size_text(grid->global, dimensions).text, size_text(grid->local, dimensions).text,
            size_text(rounded, dimensions).text);
  if (!kernel->required_group_size[0])
    error_set("%s, or use a local size of %s", heddle_error(),
              size_text(dividing, dimensions).text);
  return HEDDLE_INVALID;
}

static heddle_status check_total(const heddle_grid *grid) {
  bool fits = volume(grid->global) <= MAX_GRID_ITEMS;
  for (int axis = 0; axis < 3; axis++)
    fits &= range_fits(grid->offset[axis], grid->global[axis], MAX_GRID_ITEMS);
  if (fits)
    return HEDDLE_OK;
  return fail(HEDDLE_LIMIT,
              "a grid of %s at offset %s passes the limit of %" PRIu64 " (2^48) work items",
              size_text(grid->global, grid->dimensions).text,
              size_text(grid->offset, grid->dimensions).text, MAX_GRID_ITEMS);
}

heddle_status grid_resolve(const heddle_launch_options *options, const heddle_kernel_info *kernel,
                           const struct group_limits *limits, heddle_grid *resolved) {
  heddle_grid grid;
  int dimensions = pad_axes(options->extent, grid.global);
  int local_axes = pad_axes(options->local, grid.local);
  if (dimensions <= 0 || local_axes < 0)
    return fail(HEDDLE_INVALID, "the %s has a size of 0; each axis needs at least 1",
                dimensions <= 0 ? "grid" : "work group");
  if ((unsigned)options->unit > HEDDLE_EXTENT_GROUPS)
    return fail(HEDDLE_INVALID, "%d is not a heddle_extent_unit", (int)options->unit);
  grid.dimensions = (uint32_t)dimensions;
  memcpy(grid.offset, options->offset, sizeof grid.offset);
  for (int axis = dimensions; axis < 3; axis++)
    if (grid.offset[axis])
      return fail(HEDDLE_INVALID, "the offset has more axes than the grid's %d", dimensions);
  TRY(check_total(&grid));

  if (!local_axes && kernel->required_group_size[0])
    memcpy(grid.local, kernel->required_group_size, sizeof grid.local);
  else if (!local_axes)
    default_local(kernel, limits, options->unit, &grid, grid.local);
  TRY(check_local(kernel, limits, options->unit, &grid));

  for (int axis = 0; axis < dimensions; axis++) {
    if (options->unit == HEDDLE_EXTENT_GROUPS)
      grid.global[axis] = volume((uint64_t[]){grid.global[axis], grid.local[axis], 1});
    else if (options->unit == HEDDLE_EXTENT_ITEMS)
      grid.global[axis] = roundup(grid.global[axis], grid.local[axis]);
    else if (grid.global[axis] % grid.local[axis])
      return refuse_remainder(kernel, &grid);
  }
  TRY(check_total(&grid));
  *resolved = grid;
  return HEDDLE_OK;
}

void axes_import(const uint64_t *values, size_t count, uint64_t otherwise, uint64_t axes[3]) {
  for (size_t axis = 0; axis < 3; axis++)
    axes[axis] = axis < count && values[axis] ? values[axis] : otherwise;
}
