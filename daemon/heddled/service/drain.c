#include "daemon/heddled/service/drain.h"

#include "daemon/heddled/clients/session.h"
#include "daemon/heddled/clients/user.h"
#include "daemon/heddled/queue/command.h"

#include <utlist.h>

static void cancel_stopped_jobs(void) {
  for (const struct user *user = users_first(); user; user = user->next) {
    const struct job *job;
    DL_FOREACH2 (user->resumable_jobs, job, resumable_next) {
      if (!job_stays_stopped(job))
        continue;
      command_abort(job->command, HD__STATUS__CANCELLED,
                    "the job was cancelled, since it was stopped and the daemon is shutting down");
      loop_again();
    }
  }
}

bool drain_finished(void) {
  cancel_stopped_jobs();
  const struct queue *queue;
  DL_FOREACH (active_queues, queue)
    if (queue->commands)
      return false;
  for (const struct session *session = sessions_first(); session; session = session->next)
    if (!loop_due(session->may_fetch_until))
      return false;
  return true;
}
