#include "client/lib/launch/grid.h"

#include "client/lib/launch/default_local.h"
#include "client/lib/launch/group_size.h"
#include "client/lib/link/error.h"
#include "proto/messages/rules.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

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
    if (grid->local[axis] > limits->extent[axis] && axes_volume(grid->local) <= limits->total) {
      default_dividing_local(unit, kernel, limits, grid, works);
      return fail(HEDDLE_INVALID,
                  "the local size %s passes the device's limit of %" PRIu64 " on the %c axis\n"
                  "a local size of %s works",
                  size_text(grid->local, dimensions).text, limits->extent[axis], "xyz"[axis],
                  size_text(works, dimensions).text);
    }
  }
  if (axes_volume(grid->local) <= limits->total)
    return HEDDLE_OK;
  default_dividing_local(unit, kernel, limits, grid, works);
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
  bool fits = axes_volume(grid->global) <= MAX_GRID_ITEMS;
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

  bool size_is_open = !local_axes && !kernel->required_group_size[0];
  if (size_is_open)
    default_local(options, kernel, limits, &grid, grid.local);
  else if (!local_axes)
    memcpy(grid.local, kernel->required_group_size, sizeof grid.local);
  TRY(check_local(kernel, limits, options->unit, &grid));

  for (int axis = 0; axis < dimensions; axis++) {
    if (options->unit == HEDDLE_EXTENT_GROUPS)
      grid.global[axis] = axes_volume((uint64_t[]){grid.global[axis], grid.local[axis], 1});
    else if (options->unit == HEDDLE_EXTENT_ITEMS)
      grid.global[axis] = roundup(grid.global[axis], grid.local[axis]);
    else if (!size_is_open && !options->driver_groups && grid.global[axis] % grid.local[axis])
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
