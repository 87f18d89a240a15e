/* What a daemon that has been asked to stop still owes its clients.
 *
 * Every command is owed its end. The daemon cannot know what a client will fetch after that, so a
 * connection that is new, or has been told of an end, is owed a moment more unless it closes. */
#pragma once

#include <stdbool.h>

struct session;

/* Call it whether or not the daemon drains: the signal may come between an end and the fetch. */
void drain_await_fetch(struct session *session);

/* Once a pass. */
void drain_advance(void);

/* Once a pass while draining. Cancels stopped jobs, which others may be queued behind. */
bool drain_finished(void);
