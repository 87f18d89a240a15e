/* Runs work that may block, such as the cache's file operations, on other threads, and then calls
 * back on the loop.
 *
 * Each user has a queue of offloads, which are done and finished in order, one at a time. So a
 * lookup sees an earlier insertion without any locking. The threads serve the users round robin, so
 * one user's long queue does not hold up the others. */
#pragma once

#include "daemon/heddled/loop/loop.h"

#include <sys/types.h>

enum { MAX_OFFLOAD_THREADS = 8 };

struct offload {
  uid_t uid;
  void (*work)(struct offload *offload); /* touches nothing but the offload's own data */
  void (*done)(struct offload *offload); /* on the loop */
  struct task task;
  struct offload *prev, *next;
};

void offload_start(struct offload *offload);

/* Whether any offload has yet to finish. */
bool offload_pending(void);
