/* How the daemon's process starts, says that it is ready, and decides to end. */
#pragma once

#include "daemon/loop/problem.h"

#include <stdbool.h>
#include <sys/types.h>

/* Goes to the background if it was started on demand, and sets up the loop and the signals. Call it
 * before any thread starts. */
void lifetime_begin(void);

void lifetime_announce_ready(void);

/* Whether it is waiting for its jobs to end, and takes no more. */
bool lifetime_draining(void);

/* Once a pass. */
bool lifetime_over(void);

void lifetime_request_shutdown(bool force, struct problem *problem);
uint64_t lifetime_uptime(void);
