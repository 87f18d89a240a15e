#include "daemon/common/grid.h"

#include "proto/messages/rules.h"

#include <sys/param.h>

/* No device has larger groups, and with these no count of work items overflows. */
enum { MAX_NON_UNIFORM_GROUP_SIZE = 1 << 15 };

bool grid_from_launch(const Hd__Launch *launch, struct grid *grid) {
  size_t dimensions = launch->n_global;
  if (dimensions < 1 || dimensions > 3 || launch->n_local != dimensions ||
      (launch->n_offset && launch->n_offset != dimensions))
    return false;
  *grid = (struct grid){(uint32_t)dimensions, {1, 1, 1}, {1, 1, 1}, {0, 0, 0}};
  bool non_uniform = launch->grouping == HD__LAUNCH__GROUPING__NON_UNIFORM;
  uint64_t max_partial = non_uniform ? MAX_NON_UNIFORM_GROUP_SIZE : MAX_PARTIAL_GROUP_SIZE;
  uint64_t items = 1;
  for (size_t axis = 0; axis < dimensions; axis++) {
    uint64_t global = grid->global[axis] = launch->global[axis];
    uint64_t local = grid->local[axis] = launch->local[axis];
    grid->offset[axis] = launch->n_offset ? launch->offset[axis] : 0;
    if (!global || !local || local > (non_uniform ? max_partial : global) ||
        __builtin_mul_overflow(items, global, &items) ||
        !range_fits(grid->offset[axis], global, MAX_GRID_ITEMS))
      return false;
  }
  return items <= MAX_GRID_ITEMS &&
         (grid_group_size(grid) <= max_partial || (!non_uniform && !grid_has_partial_groups(grid)));
}

uint64_t grid_group_size(const struct grid *grid) {
  return grid->local[0] * grid->local[1] * grid->local[2];
}

uint64_t grid_groups_on(const struct grid *grid, int axis) {
  return howmany(grid->global[axis], grid->local[axis]);
}

uint64_t grid_groups(const struct grid *grid) {
  return grid_groups_on(grid, 0) * grid_groups_on(grid, 1) * grid_groups_on(grid, 2);
}

uint64_t grid_items(const struct grid *grid) {
  return grid->global[0] * grid->global[1] * grid->global[2];
}

bool grid_has_partial_groups(const struct grid *grid) {
  return grid_groups(grid) * grid_group_size(grid) != grid_items(grid);
}

uint64_t grid_group_shape(const struct grid *grid, uint64_t group, uint64_t shape[3]) {
  for (int axis = 0; axis < 3; axis++) {
    uint64_t before = group % grid_groups_on(grid, axis) * grid->local[axis];
    shape[axis] = MIN(grid->local[axis], grid->global[axis] - before);
    group /= grid_groups_on(grid, axis);
  }
  return shape[0] * shape[1] * shape[2];
}

void grid_make_groups_whole(struct grid *grid) {
  for (int axis = 0; axis < 3; axis++)
    while (grid->global[axis] % grid->local[axis])
      grid->local[axis]--;
}

/* Gives the difference between the numbers of neighbouring groups on each axis, and the total. */
static void strides_of(const struct grid *grid, uint64_t strides[4]) {
  strides[0] = 1;
  for (int axis = 0; axis < 3; axis++)
    strides[axis + 1] = strides[axis] * grid_groups_on(grid, axis);
}

size_t grid_boxes(const struct grid *grid, struct range groups, uint64_t words[MAX_BOXES * 6]) {
  uint64_t strides[4];
  strides_of(grid, strides);
  uint32_t dimensions = MIN(MAX(grid->dimensions, 1), 3);
  size_t count = 0;
  while (groups.start < groups.end) {
    /* The box is whole on the axes below `top`, and one group thick on those above. */
    uint32_t top = dimensions - 1;
    while (top && (groups.start % strides[top] || range_size(groups) < strides[top]))
      top--;
    uint64_t thickness =
        MIN(range_size(groups), strides[top + 1] - groups.start % strides[top + 1]) / strides[top];
    for (uint32_t axis = 0; axis < dimensions; axis++) {
      uint64_t before = groups.start % strides[axis + 1] / strides[axis] * grid->local[axis];
      uint64_t size =
          axis < top ? grid->global[axis] : (axis == top ? thickness : 1) * grid->local[axis];
      words[count + axis] = grid->offset[axis] + before;
      words[count + dimensions + axis] = MIN(size, grid->global[axis] - before);
    }
    count += (size_t)2 * dimensions;
    groups.start += thickness * strides[top];
  }
  return count;
}

uint64_t grid_items_in(const struct grid *grid, struct range groups) {
  uint64_t words[MAX_BOXES * 6];
  size_t count = grid_boxes(grid, groups, words);
  uint64_t items = 0;
  for (size_t at = 0; at < count; at += (size_t)2 * grid->dimensions) {
    uint64_t volume = 1;
    for (uint32_t axis = 0; axis < grid->dimensions; axis++)
      volume *= words[at + grid->dimensions + axis];
    items += volume;
  }
  return items;
}

struct range grid_trim(const struct grid *grid, struct range groups) {
  uint64_t strides[4];
  strides_of(grid, strides);
  for (int axis = 2; axis > 0; axis--) {
    uint64_t excess = groups.end % strides[axis];
    if (excess <= range_size(groups) / 4)
      return (struct range){groups.start, groups.end - excess};
  }
  return groups;
}
