/* How the daemon's process starts, says that it is ready, and decides to end. */
#pragma once

#include "daemon/base/problem.h"

#include <stdbool.h>
#include <sys/types.h>

/* Goes to the background if it was started on demand, and sets up the loop and the signals. Call it
 * before any thread starts. */
void lifetime_begin(void);

/* Clients can connect. */
void lifetime_announce_ready(void);

/* Why it takes no jobs, or NULL if it does. It lasts for the pass. */
const char *lifetime_why_unready(void);

/* Whether it is waiting for its jobs to end, and takes no more. */
bool lifetime_draining(void);

/* Once a pass. It also keeps systemd informed. */
bool lifetime_over(void);
int lifetime_exit_status(void);

void lifetime_request_shutdown(bool force, struct problem *problem);
uint64_t lifetime_uptime(void);
