/* How the daemon's process starts, says that it is ready, and decides to end. */
#pragma once

#include "daemon/common/problem.h"

#include <stdbool.h>
#include <sys/types.h>

struct session;

/* Goes to the background if it was started on demand, and sets up the loop and the signals. Call it
 * before any thread starts. */
void lifetime_begin(void);

/* Clients can connect. */
void lifetime_announce_ready(void);

/* The directory of its socket has been made anew, so the log there has to be too. */
void lifetime_reopen_log(void);

/* A daemon started on demand may be held by its first client's hard limits. If a client that is
 * free of them comes while it has nothing to lose, it exits, and that client starts another. Gives
 * true in that case; a client that it has to serve is told of the limit. */
bool lifetime_gives_way_to(struct session *session, bool can_start_daemon);

/* Why it takes no jobs, or NULL if it does. It lasts for the pass. */
const char *lifetime_why_unready(void);

/* Whether it is waiting for its jobs to end, and takes no more. */
bool lifetime_draining(void);

/* Once a pass. It also keeps systemd informed. */
bool lifetime_over(void);
int lifetime_exit_status(void);

void lifetime_request_shutdown(bool force, struct problem *problem);
uint64_t lifetime_uptime(void);
