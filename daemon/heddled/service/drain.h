/* Decides when a daemon that has been asked to shut down has finished its work.
 *
 * Every command gets to run to its end. The daemon cannot know what a client will fetch after that,
 * so it also waits a moment for each open connection that is new, or has just been told of an end.
 * Stopped jobs are cancelled, since they would never end and others may be queued behind them. */
#pragma once

#include <stdbool.h>

/* Call it once a pass while draining. */
bool drain_finished(void);
