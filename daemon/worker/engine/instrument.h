/* An instrument observes a resumable job from inside its kernel, as the checker does. It has code
 * that runs on the device, in the kernel's text, and a part on the host that sets that code up and
 * reads what it has recorded. The engine knows an instrument only by this table of hooks. Each has
 * a folder under instruments/, and main.c lists them.
 *
 * An instrument's code gets into the kernel in two ways. At every point where a step can end,
 * the engine asks it for statements to add. At accesses, barriers and arithmetic, the compiler's
 * lowering has already written calls of macros, such as TOUCH_GLOBAL(...), and the instrument
 * defines them. runtime.cl lists what that code can use, and the order of the whole text.
 *
 * An instrument that counts how many threads pass each point would do this:
 *
 *   macro, parameter   are "COUNTED" and "global uint *counts"
 *   create             makes its state, if the Begin asks for counts
 *   allocate           makes a buffer of 4 bytes for each point, and fills it with zeros
 *   write_point        writes `atomic_inc(counts + 7);` for point 7
 *   argument           gives that buffer
 *   report             reads the buffer, and puts the counts into the Progress
 *   destroy            releases the buffer
 *
 * An instrument may keep the engine's address and read any part of it. It keeps what it records on
 * the device: in its buffer, or in what it has added to the frames and to local memory. A thread
 * can leave the kernel at any point, and variables in the added code do not survive that.
 *
 * The hooks are listed in the order of a job's life, and at each one the instruments are called in
 * the order of the list. Any hook but `create` may be NULL. One that returns false has set the last
 * error, and fails the daemon's order. */
#pragma once

#include "daemon/worker/device/device.h"
#include "proto/base/arena.h"

#include <stdio.h>

struct engine;
struct launch;

struct instrument {
  /* Every kernel's text defines this macro: as 1 if its job uses the instrument, and else as 0. */
  const char *macro;

  /* Every kernel has this parameter, which is a pointer to global memory. It is null unless the job
   * uses the instrument. */
  const char *parameter;

  /* Sets `*self` if the job asks for this instrument; otherwise no other hook is called. The
   * arguments have been bound, and the instrument may now add to the engine's layout. */
  bool (*create)(struct engine *engine, const Hd__Begin *begin, void **self);

  /* Makes the instrument's buffers, and subtracts their size from the job's memory budget. The
   * layout has been settled. */
  bool (*allocate)(void *self, uint64_t *budget);

  /* These write OpenCL C: macros to go before runtime.cl, definitions to go after it, and
   * statements for a STATEMENT or RETURNED point. Those go before the point's test for stopping, so
   * a thread that stops there does not repeat them. Builds are shared between jobs whose texts are
   * the same, so whatever differs from job to job belongs in the buffer. If its text changes, the
   * instrument calls builds_forget(). */
  void (*write_constants)(void *self, FILE *text);
  void (*write_code)(void *self, FILE *text);
  void (*write_point)(void *self, FILE *text, uint32_t point);

  /* Gives the buffer for `parameter`. */
  device_buffer (*argument)(void *self);

  /* These come around each launch that runs threads. The first may enqueue commands, which run
   * before the kernel. The second comes once the kernel has ended. A job can have thousands of
   * launches, and to wait for the device in either of these adds a round trip to each. */
  bool (*before_launch)(void *self, const struct launch *launch);
  bool (*after_launch)(void *self, const struct launch *launch);

  /* Says what a faulted thread tried, as in "divided an integer by zero". It gives NULL if the
   * fault is not this instrument's. Several threads of the host may call it at once. */
  char *(*describe_fault)(void *self, uint64_t thread, struct arena *arena);

  /* Adds the results so far to the answer for a job that has stopped or ended, and at most one
   * note. If they are too much for one message, it clears `progress->ended` and is called again. */
  bool (*report)(void *self, struct arena *arena, Hd__Progress *progress);

  /* This is also called if `create` or `allocate` has failed. */
  void (*destroy)(void *self);
};

/* One of the worker's instruments, in one job. */
struct instrument_use {
  const struct instrument *hooks;
  void *self; /* NULL if the job does not use it */
};

/* Loops over the instruments that the engine's job uses, and that have that hook. */
#define FOR_EACH_HOOK(use, engine, hook)                                                           \
  for (const struct instrument_use *(use) = (engine)->instruments; (use)->hooks; (use)++)          \
    if ((use)->self && (use)->hooks->hook)
