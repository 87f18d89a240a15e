/* Looking for an answer a little while before going to sleep.
 *
 * Waking a thread on an idle core costs more than a small launch does, and a blocking launch has
 * several such wakes on its path. So a waiter whose last wait was short looks again and again,
 * yielding in between. One whose last wait was long sleeps at once, and wastes nothing.
 * Workers do not spin: on a CPU they would take time from the driver's own threads. */
#pragma once

#include "proto/base/clock.h"

#include <sched.h>
#include <stdbool.h>

#define SPIN_LIMIT (250 * MICROSECOND)

/* A yield to a busy thread gives away a whole time slice, which no event cuts short. A waiter to
 * whom that has happened does not spin for a while. */
#define LOST_SLICE MILLISECOND
#define SPIN_PAUSE (50 * MILLISECOND)

/* All zeros is a waiter that has not waited yet. */
struct spin {
  uint64_t began;
  uint64_t paused_until;
  bool worthwhile;
};

static inline void spin_begin(struct spin *spin) {
  spin->began = clock_now();
}

/* Yields, unless it is time to sleep. */
static inline bool spin_again(struct spin *spin) {
  uint64_t now = clock_now();
  if (!spin->worthwhile || now - spin->began > SPIN_LIMIT)
    return false;
  sched_yield();
  if (clock_now() - now > LOST_SLICE)
    spin->paused_until = now + SPIN_PAUSE;
  return true;
}

static inline void spin_end(struct spin *spin) {
  uint64_t now = clock_now();
  spin->worthwhile = now - spin->began < SPIN_LIMIT && now >= spin->paused_until;
}
