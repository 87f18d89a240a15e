/* The life of the daemon's process: it starts, serves, perhaps drains, and ends.
 *
 * This module handles the signals. SIGHUP reloads the settings. SIGTERM starts a *drain*, in which
 * no new job is taken and the others may finish (drain.h). SIGINT, or a second SIGTERM, ends the
 * daemon at once. One that a client started on demand also ends when it has been idle for a while,
 * and one under systemd ends so as to be restarted if its devices have changed. */
#pragma once

#include "daemon/common/problem.h"

#include <stdbool.h>
#include <sys/types.h>

struct session;

/* Goes to the background if it was started on demand, and sets up the loop and the signals. Call it
 * before any thread starts. */
void lifetime_begin(void);

/* Tells whoever started the daemon that clients can connect. */
void lifetime_announce_ready(void);

/* Opens an on-demand daemon's log again, after the directory of its socket has been made anew. */
void lifetime_reopen_log(void);

/* A daemon started on demand may be held by its first client's hard limits. If a client that is
 * free of them comes while it has nothing to lose, it exits, and that client starts another. Gives
 * true in that case; a client that it has to serve is told of the limit. */
bool lifetime_gives_way_to(struct session *session, bool can_start_daemon);

/* Why it takes no jobs, or NULL if it does. It lasts for the pass. */
const char *lifetime_why_unready(void);

/* Whether it is waiting for its jobs to end, and takes no more. */
bool lifetime_draining(void);

/* Whether the daemon should now end. Call it once a pass, since it also keeps systemd informed. */
bool lifetime_over(void);
int lifetime_exit_status(void);

void lifetime_request_shutdown(bool force, struct problem *problem);
uint64_t lifetime_uptime(void);
