/* Chooses the local size of a launch that has none given, required or tuned. The choice is a
 * heuristic, from the kind of device and from what reflection says of the kernel. */
#pragma once

#include "client/lib/launch/grid.h"

/* Reads the grid's dimensions, offset and global size, which is still in the options' unit. */
void default_local(const heddle_launch_options *options, const heddle_kernel_info *kernel,
                   const struct group_limits *limits, const heddle_grid *grid, uint64_t local[3]);

/* The same, but the size always divides an exact grid, so an error may suggest it as `local`. */
void default_dividing_local(heddle_extent_unit unit, const heddle_kernel_info *kernel,
                            const struct group_limits *limits, const heddle_grid *grid,
                            uint64_t local[3]);
