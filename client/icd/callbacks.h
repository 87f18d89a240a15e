/* Runs the program's callbacks on threads of the driver's own.
 *
 * libheddle has one thread that completes all commands, so a callback that waited there would stop
 * them. Here callbacks normally run one at a time, in the order in which they were posted. When one
 * takes long, another thread goes on with the rest. */
#pragma once

#include <stdint.h>

/* To be embedded in whatever the callback needs, so that posting cannot fail. */
struct callback {
  void (*run)(struct callback *callback); /* may free it */
  const void *source; /* the queue or user event that it comes from; NULL if it may be any */
  uint64_t posted_ns;
  struct callback *prev, *next;
};

void callbacks_post(struct callback *callback);

/* Gives the callbacks that `source` has caused a moment to return. OpenCL does not promise that
 * they have run when a wait ends, but on most drivers they have, and programs come to rely on it.
 */
void callbacks_settle(const void *source);
