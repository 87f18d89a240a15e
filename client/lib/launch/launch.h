/* The checks of a launch that the choice of a variant makes too. They need the lock. */
#pragma once

#include <heddle.h>

/* Every launch's grid, and so every default local size, comes from here. */
heddle_status launch_resolve_grid(const heddle_queue *queue, const heddle_kernel *kernel,
                                  const heddle_launch_options *options, heddle_grid *grid);

/* `bytes` is all that one group needs. */
heddle_status launch_check_local_memory(const heddle_queue *queue, const heddle_kernel *kernel,
                                        uint64_t bytes);

heddle_status variants_check(const heddle_connection *connection, const heddle_variants *variants);

/* The kernel's own binding if it is set, or else one of the variants' that it can share. */
const struct binding *variants_binding(const heddle_variants *variants, const heddle_kernel *kernel,
                                       uint32_t index);
