/* A job's grid of work items, and ranges of its groups as boxes that a driver can launch.
 *
 * Groups are numbered with x fastest, so the scheduler can hand out work as plain ranges of
 * numbers. A driver launches only rectangular boxes, though. In a grid of 4 by 3 groups, the range
 * from 2 up to 9 is three boxes: the end of the first row, the second row, and the start of the
 * third.
 *
 * Where `local` does not divide `global`, the last group on that axis is partial. */
#pragma once

#include "daemon/common/ranges.h"
#include "proto/heddle.pb-c.h"

/* At worst a range is part of a row, some rows, some planes, some rows, and part of a row. */
enum { MAX_BOXES = 5 };

struct grid {
  uint32_t dimensions;
  uint64_t global[3]; /* 1 on unused axes, like `local` */
  uint64_t local[3];
  uint64_t offset[3];
};

/* False if a size is zero or past the limits. */
bool grid_from_launch(const Hd__Launch *launch, struct grid *grid);

uint64_t grid_group_size(const struct grid *grid);
uint64_t grid_groups_on(const struct grid *grid, int axis);
uint64_t grid_groups(const struct grid *grid);
uint64_t grid_items(const struct grid *grid);

/* The work items in a range of groups. */
uint64_t grid_items_in(const struct grid *grid, struct range groups);

bool grid_has_partial_groups(const struct grid *grid);

/* Gives one group's own size on each axis, and returns their product. Its work items are numbered
 * within that shape, with x fastest. */
uint64_t grid_group_shape(const struct grid *grid, uint64_t group, uint64_t shape[3]);

/* Shrinks `local` until it divides `global`. */
void grid_make_groups_whole(struct grid *grid);

/* Writes each box as `dimensions` offsets and as many sizes, in work items. Gives the words
 * written. */
size_t grid_boxes(const struct grid *grid, struct range groups, uint64_t words[MAX_BOXES * 6]);

/* Moves the end of a range back to a whole row or plane, if that keeps most of it. Fewer boxes mean
 * fewer launches that leave part of the device idle. */
struct range grid_trim(const struct grid *grid, struct range groups);
