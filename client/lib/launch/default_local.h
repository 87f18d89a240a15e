/* The group size of a launch for which nobody gives one. */
#pragma once

#include "client/lib/launch/grid.h"

/* Reads the grid's dimensions, offset and global size, which is still in the options' unit. */
void default_local(const heddle_launch_options *options, const heddle_kernel_info *kernel,
                   const struct group_limits *limits, const heddle_grid *grid, uint64_t local[3]);

/* The same, but it always divides an exact grid, and so may be given as a launch's `local`. */
void default_whole_local(heddle_extent_unit unit, const heddle_kernel_info *kernel,
                         const struct group_limits *limits, const heddle_grid *grid,
                         uint64_t local[3]);
