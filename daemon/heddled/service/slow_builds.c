#include "daemon/heddled/service/slow_builds.h"

#include "daemon/heddled/queue/waiters.h"
#include "daemon/heddled/run/execution.h"
#include "daemon/heddled/run/scheduler/attach.h"
#include "proto/base/alloc.h"

#include <sys/param.h>
#include <utlist.h>

void slow_build_announce(struct session *session, const char *path) {
  AUTO_FREE char *text = xformat("still building %.4000s", path);
  session_notify(session, NOTICE_BUILD, text);
}

static bool is_under_way(const struct build *build) {
  return build && build->stage != BUILD_OVER;
}

static bool waits_for_program(const struct command *command) {
  const struct launch *launch = &command->launch;
  if (launch->job->started_at || !command->device)
    return false;
  for (uint32_t kind = 0; kind < device_count; kind++)
    if (is_under_way(launch->program->builds[kind]) ||
        (launch->plan.variants && is_under_way(launch->plan.variants[kind])))
      return true;
  const struct worker *worker = command_slot(command)->worker;
  return worker && worker_is_loading(worker);
}

static bool waits_for_job(const struct session *session, const struct job *job) {
  return session == job->listener || session == job->tether || job_has_waiter(job, session) ||
         (session->pending_inspections && session->inspected_job == job->id);
}

static void announce(const struct job *job, bool instrumented) {
  AUTO_FREE char *text = xformat("still building kernel %s with its instruments", job->kernel);
  for (struct session *session = sessions_first(); session; session = session->next) {
    if (!waits_for_job(session, job))
      continue;
    if (instrumented)
      session_notify(session, NOTICE_INSTRUMENTED_BUILD, text);
    else
      slow_build_announce(session, job->path);
  }
}

static void watch(const struct command *command, struct job *job) {
  const struct resumable *resumable = command_resumable(command);
  bool instrumented = resumable && resumable_is_building(resumable);
  bool building = instrumented || waits_for_program(command);
  if (job->seen_building_at)
    job->building_ns += loop_now - job->seen_building_at;
  job->seen_building_at = building ? loop_now : 0;
  if (!building && job->stop) {
    job->building_ns = 0;
    job->build_announced = false;
  }
  if (building && !job->build_announced &&
      loop_due(loop_now + SLOW_BUILD - MIN(job->building_ns, SLOW_BUILD))) {
    job->build_announced = true;
    announce(job, instrumented);
  }
}

void slow_builds_advance(void) {
  const struct queue *queue;
  DL_FOREACH (active_queues, queue) {
    struct job *job = queue->unsent ? command_job(queue->unsent) : NULL;
    if (job)
      watch(queue->unsent, job);
  }
}
