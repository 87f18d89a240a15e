#include "daemon/heddled/run/scheduler/attach.h"

#include "daemon/heddled/queue/waiters.h"
#include "daemon/heddled/run/debug/inspect_queue.h"
#include "daemon/heddled/run/split/split.h"
#include "proto/base/alloc.h"

#include <inttypes.h>

/* A batch that takes this long may be endless. */
#define BATCH_PATIENCE (10 * SECOND)

#define WAY_OUT "cancel it, and run it again with --resumable"

enum readiness attach_start(struct command *command, struct problem *problem) {
  struct job *job = command->launch.job;
  if (command->state == COMMAND_IN_FLIGHT)
    return problem_set(
        problem, HD__STATUS__INVALID,
        "job %" PRIu64 " runs as one launch, which no driver can interrupt\n" WAY_OUT, job->id);
  Hd__Resume resume = HD__RESUME__INIT;
  resume.stop_at_entry = true;
  AWAIT(resumable_create(command, &resume, problem));
  command->resumable->attached = true;
  command->resumable->give_up_at = loop_now + BATCH_PATIENCE;
  problem_clear(&job->failed_pause);
  return READY;
}

enum readiness attach_await_batches(struct resumable *resumable) {
  struct command *command = resumable->command;
  struct placed_groups batches[MAX_DEVICES];
  enum readiness readiness = split_advance(command->split);
  if (readiness != NOT_YET) {
    command->launch.job->resumable = false;
    return readiness;
  }
  if (!split_batches(command->split, batches) || !loop_due(resumable->give_up_at))
    return NOT_YET;
  problem_set(&resumable->problem, HD__STATUS__TIMED_OUT,
              "a batch has not ended in %d s, and no driver can interrupt one\n" WAY_OUT,
              (int)(BATCH_PATIENCE / SECOND));
  return attach_give_up(resumable);
}

enum readiness attach_give_up(struct resumable *resumable) {
  struct command *command = resumable->command;
  struct job *job = command->launch.job;
  struct problem problem = {0};
  problem_set(&problem, resumable->problem.status,
              "job %" PRIu64 " could not be paused, and goes on: %s", job->id,
              resumable->problem.message);
  problem_clear(&resumable->problem);
  resumable->problem = problem;
  job_note(job, "it could not be paused");
  if (!inspect_queue_has_pause(resumable))
    problem_copy(&job->failed_pause, &problem);
  if (resumable->worker_serial)
    uses_abandon(&command->uses);
  /* Planning for more devices may find that it writes more. */
  if (!command->launch.planned)
    uses_unlock(&command->uses, command->serial);
  job->resumable = false;
  job_hold(job, false);
  resumable_free(resumable);
  job_tell_waiters(job);
  loop_again();
  return NOT_YET;
}
