/* Work that may block, such as the cache's file operations. It is done on other threads, and
 * finishes on the loop. One user's offloads are done and finished in order, one at a time. Users
 * take turns at the threads, so a long line of offloads holds up nobody else. */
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

/* Whether any has not finished. */
bool offload_pending(void);
