/* The daemon's part in a checked launch. The checker itself runs in the worker. The daemon limits
 * what a client may ask for, stores the worker's report with the job, and exchanges with the worker
 * the record of which bytes of the launch's buffers are unset. */
#pragma once

#include "daemon/heddled/queue/command.h"

/* Fails if the checks are unknown, or pass a limit. */
enum readiness checks_admit(const struct command *command, const Hd__Checks *checks,
                            struct problem *problem);

/* Sets `tracks_unset` in the uses whose unset bytes the worker follows under these checks. */
void checks_track_unset(struct command *command, const Hd__Checks *checks);

/* Tells the worker which bytes of those uses are unset. */
void checks_send_unset(const struct command *command, struct worker *worker);

/* Takes the findings, and the changes to the unset bytes, from a worker's report of progress. */
void checks_take(const struct command *command, const Hd__Progress *progress);
