/* Holds a build to its user's `build_time` and `build_memory`. The build calls these in every pass,
 * and gives up once one of them has set its problem. */
#pragma once

#include "daemon/heddled/devices/worker.h"

/* All zeros is a build that has not begun. */
struct build_limits {
  uint64_t deadline;
  uint64_t measure_at;   /* when the worker's memory is next looked at; 0 for a new operation */
  uint64_t bytes_before; /* that the worker had when it was given the source */
};

/* The time counts from the first call. */
void limits_enforce_time(struct build_limits *limits, const struct user *user,
                         struct problem *problem);

/* Watches how much the worker grows. Its address space cannot be limited, since NVIDIA's driver
 * fails under such a limit. */
void limits_enforce_memory(struct build_limits *limits, const struct worker *worker,
                           struct problem *problem);
