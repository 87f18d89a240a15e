#include "daemon/heddled/run/scheduler/scheduler.h"

#include "daemon/heddled/clients/session.h"
#include "daemon/heddled/pool/rescue.h"
#include "daemon/heddled/queue/quota.h"
#include "daemon/heddled/run/debug/resumable.h"
#include "daemon/heddled/run/plan.h"
#include "daemon/heddled/run/split/split.h"
#include "daemon/heddled/run/unsplit/unsplit.h"
#include "daemon/heddled/server/chunks.h"
#include "proto/base/alloc.h"

#include <utlist.h>

static bool is_oldest(const struct command *command) {
  return command == command->queue->commands;
}

static enum readiness check_wait_list(struct command *command) {
  for (; command->after_count; command_drop(command->after[--command->after_count])) {
    const struct command *earlier = command->after[command->after_count - 1];
    /* The queue's own order sees to one of its own commands, so the pipeline need not drain. */
    if (earlier->state != COMMAND_ENDED && earlier->queue == command->queue &&
        earlier->epoch == command->epoch)
      continue;
    if (earlier->state != COMMAND_ENDED)
      return NOT_YET;
    if (earlier->problem.status)
      problem_set(&command->problem, HD__STATUS__DEPENDENCY_FAILED,
                  "not run, because an event that it waited for failed: %.4000s",
                  earlier->problem.message);
  }
  return READY;
}

static enum readiness check_order(struct command *command) {
  if (command->kind != COMMAND_UNMAP)
    command_inherit_failure(command);
  if (!command->problem.status && check_wait_list(command) == NOT_YET) {
    if (command->kind == COMMAND_LAUNCH)
      command->launch.job->waiting_for = "its wait list";
    return NOT_YET;
  }
  return command->problem.status ? FAILED : READY;
}

static enum readiness run_map(struct command *command) {
  struct uses *uses = &command->uses;
  struct mapping *mapping = command->mapping;
  if (!uses_lock(uses, command->queue, command->serial))
    return NOT_YET;
  if (!command->started_ns)
    command->started_ns = loop_now;
  AWAIT(uses_fetch(uses, NULL, command_tag(command), &command->problem));
  AWAIT(chunks_send(command));
  if (!mapping) {
    uses_begin(uses);
    command->state = COMMAND_WITH_HOST;
    command_report(command, true);
    return NOT_YET;
  }
  mapping->granted = true;
  if (uses->items[0].overwrites)
    allocation_lose(mapping->buffer->allocation, mapping->range,
                    "they were mapped to be overwritten, and not unmapped");
  else
    uses_commit(uses, NULL);
  return READY;
}

/* Even on a queue that has failed, what the host wrote counts. */
static enum readiness run_unmap(struct command *command) {
  if (command->wants_turn && command->mapping->granted && !command->session->closed) {
    command->state = COMMAND_WITH_HOST;
    command_report(command, true);
    return NOT_YET;
  }
  mapping_end(command->mapping, !command->wants_turn);
  return READY;
}

static bool runs_on_device(const struct command *command) {
  return command->kind <= COMMAND_PREFETCH;
}

/* Whether it can be sent to a worker in this pass, given that it may be pipelined behind others. */
static enum readiness prepare(struct command *command) {
  const struct command *previous = is_oldest(command) ? NULL : command->prev;
  if (previous && (command->resumable || previous->exclusive || previous->epoch != command->epoch ||
                   command->queue->aborting))
    return NOT_YET;
  AWAIT(check_order(command));
  AWAIT(plan_command(command));
  if (previous && (command->exclusive || command->device != previous->device))
    return NOT_YET;
  return command->split ? READY : unsplit_prepare(command);
}

static void send_run(struct turn_request *request, struct turn *turn) {
  struct queue *queue = CONTAINER_OF(request, struct queue, request);
  struct command *next;
  do {
    unsplit_send(queue->unsent, turn);
    next = queue->unsent;
  } while (next && turn_has_room(turn) && next->state == COMMAND_WAITING && runs_on_device(next) &&
           prepare(next) == READY && next->estimate_ns < POLICY_RUN_NS);
  /* There may be room for a second turn behind this one. */
  if (next && runs_on_device(next) && turn_is_current(turn))
    loop_again();
}

static enum readiness request_turn(struct command *command) {
  struct queue *queue = command->queue;
  struct worker_slot *slot = owner_slot(command->owner, command->device);
  if (turns_open(slot->worker, queue)) {
    queue->request = (struct turn_request){
        slot, queue, queue->priority, command->estimate_ns, queue->request.since, send_run};
    turns_request(&queue->request);
  }
  return NOT_YET;
}

static enum readiness advance_resumable(struct command *command) {
  if (!is_oldest(command))
    return NOT_YET;
  if (!command->launch.job->started_at && !command->resumable->worker_serial) {
    AWAIT(check_order(command));
    AWAIT(plan_command(command));
  }
  return resumable_advance(command->resumable);
}

/* Anything but NOT_YET means that it is over. */
static enum readiness advance_command(struct command *command) {
  if (command->resumable)
    return advance_resumable(command);
  if (command->split && split_has_begun(command->split))
    return split_advance(command->split);
  if (runs_on_device(command)) {
    AWAIT(prepare(command));
    return command->split ? split_advance(command->split) : request_turn(command);
  }
  if (!is_oldest(command) || command->state == COMMAND_WITH_HOST)
    return NOT_YET;
  enum readiness readiness = check_order(command);
  if (readiness != NOT_YET && command->kind == COMMAND_UNMAP)
    return run_unmap(command);
  return readiness == READY && command->kind == COMMAND_MAP ? run_map(command) : readiness;
}

/* A launch with a timeout is exclusive, so it is the oldest while it runs. A resumable one
 * sees to its own. */
static void enforce_timeout(struct command *command) {
  const struct job *job = command ? command_job(command) : NULL;
  uint64_t deadline;
  if (!job || !job->started_at || !command->launch.timeout_ns || command->abort.status ||
      command->resumable ||
      __builtin_add_overflow(job->started_at + job->held_ns, command->launch.timeout_ns,
                             &deadline) ||
      !loop_due(deadline))
    return;
  AUTO_FREE char *message = xformat("kernel %s timed out after %g s", job->kernel,
                                    (double)command->launch.timeout_ns / SECOND);
  command_abort(command, HD__STATUS__TIMED_OUT, message);
}

/* Whether the worker may still be busy with an earlier command, which must be left to finish. In a
 * row of launches without events there is no telling. */
static bool waits_behind_another(const struct command *command, struct worker *worker) {
  bool untimed = command->kind == COMMAND_LAUNCH && command->launch.untimed;
  return !is_oldest(command) && !untimed && rescue_poll(worker);
}

static void enforce_aborts(struct queue *queue) {
  if (!queue->aborting)
    return;
  queue->aborting = false;
  for (struct command *command = queue->commands; command != queue->unsent;
       command = command->next) {
    queue->aborting |= command->abort.status != HD__STATUS__OK;
    if (!command->abort.status || !command->turn || !turn_is_current(command->turn))
      continue;
    struct worker *worker = owner_slot(command->owner, command->device)->worker;
    if (!waits_behind_another(command, worker))
      command_enforce_abort(command, worker);
  }
}

static void advance_queue(struct queue *queue) {
  enforce_timeout(queue->commands);
  enforce_aborts(queue);
  for (struct command *command; (command = queue->unsent);) {
    if (command->state == COMMAND_ENDED && is_oldest(command)) {
      queue->unreported = command->id;
      command_retire(command);
    } else if (command->state != COMMAND_ENDED && advance_command(command) != NOT_YET &&
               is_oldest(command)) {
      command_end(command);
    } else {
      return;
    }
  }
}

static void settle(struct queue *queue) {
  if (queue->unreported) {
    Hd__Completion completion = HD__COMPLETION__INIT;
    completion.queue = queue->id;
    Hd__Reply reply = REPLY(queue->unreported, COMPLETION, completion, &completion);
    session_send(queue->session, &reply);
    queue->unreported = 0;
  }
  /* A timeout that began in this pass needs its alarm. */
  enforce_timeout(queue->commands);
  quota_enforce_time(queue->commands);
  if (queue->commands)
    return;
  queue->active = false;
  DL_DELETE(active_queues, queue);
  queue_drop(queue);
}

void scheduler_advance(void) {
  struct queue *queue;
  struct queue *next;
  DL_FOREACH (active_queues, queue)
    advance_queue(queue);
  turns_grant();
  DL_FOREACH_SAFE (active_queues, queue, next)
    settle(queue);
  builds_advance();
  pool_advance();
}
