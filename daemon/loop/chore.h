/* Work that may block, such as the cache's file operations. It is done in order on one thread, and
 * finishes on the loop. */
#pragma once

#include "daemon/loop/loop.h"

struct chore {
  void (*work)(struct chore *chore); /* touches nothing but the chore's own data */
  void (*done)(struct chore *chore); /* on the loop */
  struct task task;
  struct chore *prev, *next;
};

void chore_start(struct chore *chore);

/* Whether any has not finished. */
bool chores_pending(void);
