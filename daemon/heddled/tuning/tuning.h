/* A user's stored tuning results, as the loop sees them. A result is the fastest variant and group
 * size that the tuner found for a kernel on a device.
 *
 * The daemon keeps none in memory. Each call is an offload that reads the file, and changes it
 * under a lock. So several daemons may share the file, and an edit by hand counts at once. */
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
