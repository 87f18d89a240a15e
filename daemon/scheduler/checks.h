/* The daemon's part in a checked launch: its limits, its report, and which bytes of its buffers
 * nothing has written. */
#pragma once

#include "daemon/scheduler/command.h"

enum readiness checks_admit(const struct command *command, const Hd__Checks *checks,
                            struct problem *problem);

/* The list lives in the arena. */
void checks_list_unset(const struct command *command, struct arena *arena, Hd__Begin *begin);

/* Takes in what a step reports. */
void checks_take(struct resumable *resumable, const Hd__Progress *progress);

/* After the launch's buffers have been committed, which counts all that it may write as written. */
void checks_restore_unset(const struct resumable *resumable);
