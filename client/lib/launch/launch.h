/* Launches. heddle_launch() checks a kernel's grid and arguments against the tightest limits among
 * the queue's devices, and posts one Launch command. It does not wait for the daemon unless the job
 * is detached, so every mistake that it can see is refused here, with a message that names the
 * argument.
 *
 * The choice among variants and the choice of a tuning result have to know whether a launch would
 * be accepted, and so share the checks below. They need the lock. */
#pragma once

#include <heddle.h>

/* Every launch's grid, and so every default local size, comes from here. */
heddle_status launch_resolve_grid(const heddle_queue *queue, const heddle_kernel *kernel,
                                  const heddle_launch_options *options, heddle_grid *grid);

/* `bytes` is all that one group needs. */
heddle_status launch_check_local_memory(const heddle_queue *queue, const heddle_kernel *kernel,
                                        uint64_t bytes);

/* Refuses an empty list, and a variant that is NULL or of another connection. */
heddle_status variants_check(const heddle_connection *connection, const heddle_variants *variants);

/* The kernel's own binding if that is set. Otherwise it is that of another variant's argument with
 * the same name and type, if there is one. */
const struct binding *variants_binding(const heddle_variants *variants, const heddle_kernel *kernel,
                                       uint32_t index);
