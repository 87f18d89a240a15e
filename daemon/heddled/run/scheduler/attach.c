#include "daemon/heddled/run/scheduler/attach.h"

#include "daemon/heddled/queue/waiters.h"
#include "daemon/heddled/run/debug/inspect_queue.h"
#include "daemon/heddled/run/scheduler/fallback.h"
#include "daemon/heddled/run/split/split.h"
#include "proto/base/alloc.h"

#include <inttypes.h>

/* A batch that takes this long may be endless. */
#define BATCH_PATIENCE (10 * SECOND)

#define WAY_OUT "cancel it, and run it again with --resumable"

struct attach {
  struct run run;
  struct run *ordinary; /* unsplit or split */
  struct run *resumable;
  uint64_t give_up_at; /* on the split's batches */
};

/* Gives the command its ordinary run back, and tells whoever asked for the pause why. */
static enum readiness give_up(struct attach *attach, const struct problem *cause) {
  struct command *command = attach->run.command;
  struct job *job = command->launch.job;
  struct resumable *resumable = resumable_of(attach->resumable);
  struct problem problem = {0};
  problem_set(&problem, cause->status, "job %" PRIu64 " could not be paused, and goes on: %s",
              job->id, cause->message);
  job_note(job, "it could not be paused");
  if (!inspect_queue_has_pause(resumable))
    problem_copy(&job->failed_pause, &problem);
  resumable_withdraw(resumable, &problem);
  problem_clear(&problem);

  command->run = attach->ordinary;
  free(attach);
  struct split *split = split_of(command->run);
  if (split)
    split_suspend(split, false);
  /* Planning for more devices may find that it writes more. */
  if (!command->launch.plan.decided)
    uses_unlock(&command->uses, command->serial);
  job_tell_waiters(job);
  loop_again();
  return NOT_YET;
}

static size_t running_groups(const struct run *run, struct placed_groups placed[MAX_DEVICES]) {
  const struct run *ordinary = CONTAINER_OF(run, struct attach, run)->ordinary;
  return ordinary->runner->running_groups(ordinary, placed);
}

/* Advances a split that is not yet at rest. It may finish the launch, or fail it. */
static enum readiness await_batches(struct attach *attach, struct problem *problem) {
  struct placed_groups batches[MAX_DEVICES];
  enum readiness readiness = attach->ordinary->runner->advance(attach->ordinary);
  if (readiness != NOT_YET)
    attach->run.command->launch.job->resumable = false;
  else if (running_groups(&attach->run, batches) && loop_due(attach->give_up_at))
    problem_set(problem, HD__STATUS__TIMED_OUT,
                "a batch has not ended in %d s, and no driver can interrupt one\n" WAY_OUT,
                (int)(BATCH_PATIENCE / SECOND));
  return readiness;
}

/* Leaves the command to the resumable run. */
static enum readiness complete(struct attach *attach) {
  struct run *resumable = attach->run.command->run = attach->resumable;
  run_release(attach->ordinary);
  free(attach);
  return resumable->runner->advance(resumable);
}

static enum readiness advance(struct run *run) {
  struct attach *attach = CONTAINER_OF(run, struct attach, run);
  const struct command *command = run->command;
  const struct split *split = split_of(attach->ordinary);
  struct resumable *resumable = resumable_of(attach->resumable);
  struct problem problem = {0};
  enum readiness readiness;
  if (split && !split_is_at_rest(split))
    readiness = await_batches(attach, &problem);
  else if (resumable_is_accepted(resumable) || command->abort.status || command->problem.status)
    readiness = complete(attach);
  else
    readiness = resumable_begin(resumable, split ? split_todo(split) : NULL, &problem);
  if (problem.status)
    readiness = give_up(attach, &problem);
  problem_clear(&problem);
  return readiness;
}

static enum readiness prepare(struct run *run) {
  struct run *resumable = CONTAINER_OF(run, struct attach, run)->resumable;
  return resumable->runner->prepare(resumable);
}

static bool has_begun(const struct run *run) {
  const struct attach *attach = CONTAINER_OF(run, struct attach, run);
  return attach->ordinary->runner->has_begun(attach->ordinary) ||
         attach->resumable->runner->has_begun(attach->resumable);
}

static void release(struct run *run) {
  struct attach *attach = CONTAINER_OF(run, struct attach, run);
  run_release(attach->resumable);
  run_release(attach->ordinary);
  free(attach);
}

static const struct runner attach_runner = {
    .handles_timeout = true,
    .prepare = prepare,
    .advance = advance,
    .has_begun = has_begun,
    .running_groups = running_groups,
    .release = release,
};

enum readiness attach_start(struct command *command, struct problem *problem) {
  struct job *job = command->launch.job;
  if (command->state == COMMAND_IN_FLIGHT)
    return problem_set(
        problem, HD__STATUS__INVALID,
        "job %" PRIu64 " runs as one launch, which no driver can interrupt\n" WAY_OUT, job->id);
  Hd__Resume resume = HD__RESUME__INIT;
  resume.stop_at_entry = true;
  struct run *resumable = resumable_create(command, &resume, problem);
  if (!resumable)
    return FAILED;
  struct split *split = split_of(command->run);
  if (split)
    split_suspend(split, true);
  struct attach *attach = xalloc(1, sizeof *attach);
  *attach = (struct attach){.run = {&attach_runner, command},
                            .ordinary = command->run,
                            .resumable = resumable,
                            .give_up_at = loop_now + BATCH_PATIENCE};
  command->run = &attach->run;
  problem_clear(&job->failed_pause);
  return READY;
}

struct resumable *command_resumable(const struct command *command) {
  struct run *run = fallback_unwrap(command->run);
  return resumable_of(
      run->runner == &attach_runner ? CONTAINER_OF(run, struct attach, run)->resumable : run);
}
