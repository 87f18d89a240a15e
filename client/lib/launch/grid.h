/* Works out a launch's grid. The caller gives an extent in work items, in items to be rounded up,
 * or in groups, and perhaps a local size. This module checks them against the kernel and the
 * devices, chooses a local size if none is given (default_local.h), and yields the global size,
 * local size and offset that the daemon gets. It is pure arithmetic, and needs no connection. */
#pragma once

#include <heddle.h>

/* What all the devices that may run the launch allow. */
struct group_limits {
  uint64_t total;
  uint64_t extent[3];
  uint32_t compute_units;
  bool cpus_only;
};

static inline bool launch_is_resumable(const heddle_launch_options *options) {
  return options->resumable || options->stop_at_entry || options->active_groups ||
         options->breakpoint_count || options->check;
}

static inline bool grid_is_uniform(const heddle_grid *grid) {
  return !(grid->global[0] % grid->local[0] || grid->global[1] % grid->local[1] ||
           grid->global[2] % grid->local[2]);
}

/* Each refusal names the limit and a size that works. */
heddle_status grid_resolve(const heddle_launch_options *options, const heddle_kernel_info *kernel,
                           const struct group_limits *limits, heddle_grid *resolved);

/* Copies up to three values, and fills the other axes, and zeros, with `otherwise`. */
void axes_import(const uint64_t *values, size_t count, uint64_t otherwise, uint64_t axes[3]);

/* From any of the daemon's messages that has `global`, `local` and `offset`. */
#define GRID_IMPORT(message, grid)                                                                 \
  do {                                                                                             \
    (grid)->dimensions = (message)->n_global < 3 ? (uint32_t)(message)->n_global : 3;              \
    axes_import((message)->global, (message)->n_global, 1, (grid)->global);                        \
    axes_import((message)->local, (message)->n_local, 1, (grid)->local);                           \
    axes_import((message)->offset, (message)->n_offset, 0, (grid)->offset);                        \
  } while (0)
