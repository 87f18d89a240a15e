#include "daemon/heddled/run/debug/progress.h"

#include "daemon/heddled/clients/user.h"
#include "daemon/heddled/queue/waiters.h"
#include "daemon/heddled/run/debug/checks.h"
#include "daemon/heddled/run/debug/state.h"
#include "daemon/heddled/run/execution.h"
#include "proto/base/alloc.h"

#include <sys/param.h>

/* A worker's texts go into every description of the job, so their length is ours to choose. */
static char *clip(struct arena *arena, const char *text) {
  return must(arena_format(arena, "%.4000s", text));
}

static void take_figures(struct resumable *resumable, const Hd__Progress *progress) {
  struct job *job = resumable->run.command->launch.job;
  uint64_t done = MIN(MAX(progress->groups_done, resumable->groups_done), resumable->groups);
  job_share(job, resumable->run.command->device->id)->groups += done - resumable->groups_done;
  resumable->groups_done = done;
  resumable->active_groups = progress->active_groups;
  resumable->max_active_groups = progress->max_active_groups;
  resumable->frame_bytes = progress->frame_bytes;
  struct arena arena = {0};
  for (size_t i = 0; i < progress->n_notes; i++)
    job_note(job, clip(&arena, progress->notes[i]));
  arena_free(&arena);
}

static void take_stop(struct resumable *resumable, Hd__Stop stop) {
  struct command *command = resumable->run.command;
  struct job *job = command->launch.job;
  struct arena *arena = &resumable->stop_arena;
  arena_reset(arena);
  stop.base.n_unknown_fields = 0;
  stop.file = clip(arena, stop.file);
  stop.function = clip(arena, stop.function);
  stop.message = clip(arena, stop.message);
  stop.serial = ++resumable->stops;
  job->stop = must(arena_copy(arena, &stop, sizeof stop));
  job_hold(job, true);
  resumable->halt = HD__STOP__REASON__NO_REASON;
  command_place(command, command->device, 0);
  job_tell_waiters(job);
}

static void take_progress(struct resumable *resumable, const Hd__Progress *progress) {
  struct command *command = resumable->run.command;
  take_figures(resumable, progress);
  checks_take(command, progress);
  resumable->ended = progress->ended;
  if (progress->ended && *progress->fault)
    problem_set(&command->problem, HD__STATUS__DEVICE_FAILED, "kernel %s failed: %.4000s",
                command->launch.kernel->name, progress->fault);
  if (progress->stop && !progress->ended && !command->abort.status)
    take_stop(resumable, *progress->stop);
}

void progress_of_begin(void *context, const struct outcome *outcome) {
  struct resumable *resumable = context;
  struct command *command = resumable->run.command;
  struct job *job = command->launch.job;
  resumable->busy = false;
  if (outcome->kind == OPERATION_REFUSED) {
    problem_set(&resumable->problem, outcome->status, "%s", outcome->message);
    return;
  }
  /* A Begin runs nothing, so another worker can repeat it. */
  if (outcome->worker->dead && !outcome->worker->past_limit && resumable->tries < MAX_TRIES &&
      !command->abort.status) {
    uses_abandon(&command->uses);
    pin_release(&resumable->pin);
    return;
  }
  if (!outcome->progress) {
    problem_set(&resumable->problem, HD__STATUS__DEVICE_FAILED,
                "the resumable build of kernel %s failed: %s", job->kernel,
                outcome->message ? outcome->message : "the worker did not describe it");
    return;
  }
  if (program_claim_variables(command->launch.program, command->launch.kernel, KEPT_BY_WORKER,
                              &resumable->problem) != READY)
    return;
  resumable->accepted = command->exclusive = true;
  if (outcome->progress->vector_width)
    command->launch.plan.vector_width = outcome->progress->vector_width;
  job->state_bytes = MIN(outcome->progress->state_bytes, command->device->info->memory_bytes);
  job->user->state_bytes += job->state_bytes;

  job->cache_hit &= resumable->build->cache_hit;
  job->waiting_for = "its turn on the device";
  job->expected_end = 0;
  resumable->moved_at_ns = job_running_ns(job);
  take_figures(resumable, outcome->progress);
  if (command->queue->device_count > 1 && job->share_count == 1)
    job->unsplit_reason = "a resumable job runs on one device";
}

void progress_of_advance(void *context, const struct outcome *outcome) {
  struct resumable *resumable = context;
  struct command *command = resumable->run.command;
  struct job *job = command->launch.job;
  const Hd__Progress *progress = outcome->progress;
  resumable->busy = false;
  outcome->worker->output = NULL;

  /* The rest of the operation went on the driver's building. */
  uint64_t elapsed_ns = outcome->ended_ns - outcome->started_ns;
  uint64_t busy_ns = progress ? MIN(progress->busy_ns, elapsed_ns) : 0;
  struct outcome charged = *outcome;
  charged.started_ns = charged.ended_ns - busy_ns;
  turn_operation_ended(resumable->turn, &charged, false);
  if (command->abort.status && !progress)
    return;
  if (outcome->kind != OPERATION_DONE) {
    launch_explain(command, outcome);
    return;
  }
  if (!progress) {
    worker_kill(outcome->worker, "it did not report a job's progress");
    return;
  }
  job->held_ns += MIN(elapsed_ns - busy_ns, job_running_ns(job) - resumable->moved_at_ns);
  Hd__Share *share = job_share(job, command->device->id);
  share->batches++;
  share->busy_ns += busy_ns;
  command->started_ns = command->started_ns ? command->started_ns : charged.started_ns;
  command->ended_ns = outcome->ended_ns;
  take_progress(resumable, progress);
}
