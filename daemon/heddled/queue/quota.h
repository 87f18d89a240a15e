/* Holds users to their limits on memory, jobs and time. The pool sees to workers. */
#pragma once

#include "daemon/heddled/queue/command.h"

/* In buffers, their device copies, and the state of resumable jobs. */
uint64_t quota_used_memory(const struct user *user);
uint64_t quota_free_memory(const struct user *user);

/* For a launch whose job has just been made. */
enum readiness quota_admit(const struct command *command, struct problem *problem);

/* Ends a job that has run, or been stopped, for too long. Takes any command, or NULL. */
void quota_enforce_time(struct command *command);
