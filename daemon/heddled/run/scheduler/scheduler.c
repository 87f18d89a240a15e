#include "daemon/heddled/run/scheduler/scheduler.h"

#include "daemon/heddled/queue/quota.h"
#include "daemon/heddled/run/split/split.h"
#include "daemon/heddled/run/unsplit/unsplit.h"
#include "proto/base/alloc.h"

#include <utlist.h>

/* An ordinary launch is unsplit until its plan says otherwise. */
static void follow_plan(struct command *command) {
  if (command->kind == COMMAND_LAUNCH && command->launch.plan.cut &&
      command->run->runner == &unsplit_runner)
    command->run = split_create(command);
}

/* Any result but NOT_YET means that the command is over. */
static enum readiness advance_command(struct command *command) {
  if (!command->run->runner->has_begun(command->run)) {
    AWAIT(command->run->runner->prepare(command->run));
    follow_plan(command);
  }
  return command->run->runner->advance(command->run);
}

/* A launch with a timeout is exclusive, so it is the oldest of its queue while it runs. */
static void enforce_timeout(struct command *command) {
  const struct job *job = command ? command_job(command) : NULL;
  uint64_t deadline;
  if (!job || !job->started_at || !command->launch.timeout_ns || command->abort.status ||
      command->run->runner->handles_timeout ||
      __builtin_add_overflow(job->started_at + job->held_ns, command->launch.timeout_ns,
                             &deadline) ||
      !loop_due(deadline))
    return;
  AUTO_FREE char *message = xformat("kernel %s timed out after %g s", job->kernel,
                                    (double)command->launch.timeout_ns / SECOND);
  command_abort(command, HD__STATUS__TIMED_OUT, message);
}

static void enforce_aborts(struct queue *queue) {
  if (!queue->aborting)
    return;
  queue->aborting = false;
  for (struct command *command = queue->commands; command != queue->unsent;
       command = command->next) {
    queue->aborting |= command->abort.status != HD__STATUS__OK;
    if (command->abort.status && command->state == COMMAND_IN_FLIGHT)
      command->run->runner->abort_in_flight(command->run);
  }
}

static void advance_queue(struct queue *queue) {
  enforce_timeout(queue->commands);
  enforce_aborts(queue);
  for (struct command *command; (command = queue->unsent);) {
    if (command->state == COMMAND_ENDED && command_is_oldest(command)) {
      queue->unreported = command->id;
      queue_retire(queue);
    } else if (command->state != COMMAND_ENDED && advance_command(command) != NOT_YET &&
               command_is_oldest(command)) {
      command_end(command);
    } else {
      return;
    }
  }
}

void scheduler_advance(void) {
  struct queue *queue;
  struct queue *next;
  DL_FOREACH (active_queues, queue)
    advance_queue(queue);
  turns_grant();
  DL_FOREACH_SAFE (active_queues, queue, next) {
    /* A launch that started in this pass needs the loop to wake for its limits. */
    enforce_timeout(queue->commands);
    quota_enforce_time(queue->commands);
    queue_settle(queue);
  }
  builds_advance();
  pool_advance();
}
