/* The daemon's part in a checked launch: its limits, its report, and which bytes of its buffers
 * nothing has written. */
#pragma once

#include "daemon/heddled/queue/command.h"

enum readiness checks_admit(const struct command *command, const Hd__Checks *checks,
                            struct problem *problem);

/* Tells the worker which bytes of a launch's buffers are unset, if it checks for those. */
void checks_send_unset(const struct command *command, struct worker *worker);

/* Records what a command that has succeeded did to the unset bytes of its buffers. */
void checks_track_writes(const struct command *command);

/* Takes in what an operation reports. */
void checks_take(struct resumable *resumable, const Hd__Progress *progress);
