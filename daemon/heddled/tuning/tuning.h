/* A user's winners, as the loop sees them. The daemon remembers none: each call is an offload that
 * reads the file, so several daemons may share one, and an edit counts at once. */
#pragma once

#include "daemon/common/problem.h"

#include <sys/types.h>

/* All zeros changes nothing. */
struct tuning_change {
  const Hd__Winner *put; /* is valid, and gets its id and its time here */
  const char *forget;    /* an id, or "" for all */
};

/* `list` lasts for the call, and is complete only if there is no problem. The callee takes the
 * problem over. */
typedef void tuning_listed(void *context, Hd__WinnerList *list, struct problem *problem);

/* Makes the change, which it copies, and calls back in a later pass. */
void tuning_update(uid_t uid, struct tuning_change change, tuning_listed *listed, void *context);
