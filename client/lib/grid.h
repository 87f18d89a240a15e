/* Working out a launch's grid: checking the sizes given, and choosing a group size if none is. */
#pragma once

#include <heddle.h>

/* What all the devices that may run the launch allow. */
struct group_limits {
  uint64_t total;
  uint64_t extent[3];
  uint32_t compute_units;
};

/* Each refusal names the limit and a size that works. */
heddle_status grid_resolve(const heddle_launch_options *options, const heddle_kernel_info *kernel,
                           const struct group_limits *limits, heddle_grid *resolved);
