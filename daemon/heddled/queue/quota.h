/* Holds users to their limits on waiting jobs and on a job's time. The limit on memory is enforced
 * by buffers/copies.h, and that on workers by the pool. */
#pragma once

#include "daemon/heddled/queue/command.h"

/* Makes quota_admit() refuse every job from now on, since the daemon is shutting down. */
void quota_close_admission(void);

/* Checks whether the user may have the job that has just been made for this launch. */
enum readiness quota_admit(const struct command *command, struct problem *problem);

/* Ends a job that has run, or been stopped, for too long. Takes any command, or NULL. */
void quota_enforce_time(struct command *command);
