#include "daemon/heddled/queue/quota.h"

#include "daemon/heddled/clients/user.h"
#include "proto/base/alloc.h"

#include <inttypes.h>

static bool admission_closed;

void quota_close_admission(void) {
  admission_closed = true;
}

enum readiness quota_admit(const struct command *command, struct problem *problem) {
  const struct user *user = command->launch.job->user;
  if (admission_closed)
    return problem_set(problem, HD__STATUS__NO_DAEMON,
                       "the daemon is shutting down, and takes no new jobs");
  if (user->jobs_queued > user_limits(user)->queued_jobs)
    return problem_set(problem, HD__STATUS__LIMIT,
                       "you can have %" PRIu64 " jobs waiting (queued_jobs)\n"
                       "let some end, or cancel them",
                       user_limits(user)->queued_jobs);
  return READY;
}

void quota_enforce_time(struct command *command) {
  const struct job *job = command ? command_job(command) : NULL;
  if (!job || !job->started_at || command->abort.status || (job->held_since && !job->stop))
    return;
  const struct limits *limits = user_limits(job->user);
  uint64_t limit_ns = job->stop ? limits->stopped_ns : limits->kernel_ns;
  uint64_t since = job->stop ? job->held_since : job->started_at + job->held_ns;
  if (limit_ns == NO_LIMIT || !loop_due(since + limit_ns))
    return;
  AUTO_FREE char *message = xformat(
      job->stop ? "kernel %s was ended, as it had been stopped for the limit of %g s (stopped_time)"
                : "kernel %s was ended, as it had run for the limit of %g s (kernel_time)",
      job->kernel, (double)limit_ns / SECOND);
  command_abort(command, HD__STATUS__TIMED_OUT, message);
  loop_again();
}
