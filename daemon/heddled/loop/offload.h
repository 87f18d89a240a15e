/* Work that may block, such as the cache's file operations. It is done on other threads, and
 * finishes on the loop. One user's chores are done and finished in order, one at a time. Users take
 * turns at the threads, so a long line of chores holds up nobody else. */
#pragma once

#include "daemon/heddled/loop/loop.h"

#include <sys/types.h>

enum { MAX_CHORE_THREADS = 8 };

struct chore {
  uid_t uid;
  void (*work)(struct chore *chore); /* touches nothing but the chore's own data */
  void (*done)(struct chore *chore); /* on the loop */
  struct task task;
  struct chore *prev, *next;
};

void chore_start(struct chore *chore);

/* Whether any has not finished. */
bool chores_pending(void);
