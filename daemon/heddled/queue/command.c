#include "daemon/heddled/queue/command.h"

#include "daemon/heddled/clients/session.h"
#include "daemon/heddled/queue/unset_tracking.h"
#include "proto/base/alloc.h"

#include <sys/param.h>
#include <utlist.h>

/* A report wakes a thread of the client, which costs more than a short launch does. */
#define START_REPORT_DELAY MILLISECOND

struct command *command_create(struct session *session, enum command_kind kind, uint64_t id,
                               const struct runner *runner, size_t use_count, size_t extra) {
  static uint64_t last_serial;
  size_t run_bytes = runner ? runner->initial_bytes : 0;
  struct command *command =
      xalloc(1, sizeof *command + run_bytes + use_count * sizeof(struct use) + extra);
  char *tail = (char *)(command + 1);
  if (runner) {
    command->run = (struct run *)tail;
    *command->run = (struct run){runner, command};
  }
  command->references = 1;
  command->kind = kind;
  command->session = session_retain(session);
  command->owner = owner_retain(session->owner);
  command->id = id;
  command->serial = ++last_serial;
  command->uses = (struct uses){.items = (struct use *)(tail + run_bytes), .count = use_count};
  command->queued_ns = loop_now;
  return command;
}

struct command *command_retain(struct command *command) {
  command->references++;
  return command;
}

/* Lets go of all but its outcome, which those who wait for it still need. */
static void release_holdings(struct command *command) {
  run_release(command->run);
  command->run = NULL;
  uses_abandon(&command->uses);
  uses_unlock(&command->uses, command->serial);
  command_place(command, NULL, 0);
  FOR_EACH_USE (use, &command->uses)
    buffer_drop(use->buffer);
  if (command->kind == COMMAND_LAUNCH)
    launch_release(&command->launch, command->uses.count);
  if (command->kind == COMMAND_MAP || command->kind == COMMAND_UNMAP) {
    mapping_drop(command->map.mapping);
    command->map.mapping = NULL;
  }
  command->uses.count = 0;
  order_release(&command->order);
  owner_drop(command->owner);
  command->owner = NULL;
}

void command_drop(struct command *command) {
  if (--command->references)
    return;
  release_holdings(command);
  problem_clear(&command->problem);
  problem_clear(&command->abort);
  session_drop(command->session);

  free(command);
}

void command_enter(struct command *command, struct queue *queue) {
  struct session *session = command->session;
  if (command->report) {
    command_retain(command);
    HASH_ADD(hh, session->events, id, sizeof command->id, command);
  }
  if (queue)
    queue_append(queue, command);
  else
    command_drop(command);
}

struct command *command_find_event(struct session *session, uint64_t id) {
  struct command *command;
  HASH_FIND(hh, session->events, &id, sizeof id, command);
  return command;
}

void command_forget(struct command *command) {
  if (!command->report)
    return;
  command->report = false;
  HASH_DEL(command->session->events, command);
  command_drop(command);
}

void command_place(struct command *command, struct device *device, uint64_t estimate_ns) {
  if (command->device)
    command->device->placed_ns -= command->estimate_ns;
  command->device = device;
  command->estimate_ns = estimate_ns;
  if (device)
    device->placed_ns += estimate_ns;
}

struct trace_tag command_tag(const struct command *command) {
  const struct job *job = command_job(command);
  return (struct trace_tag){command->session->trace, job ? job->id : 0};
}

static void send_completion(struct command *command) {
  Hd__Completion completion = HD__COMPLETION__INIT;
  completion.queue = command->queue->id;
  completion.early = command != command->queue->commands;
  completion.turn = command->state == COMMAND_WITH_HOST;
  completion.queued_ns = command->queued_ns;
  completion.started_ns =
      MAX(command->started_ns ? command->started_ns : loop_now, command->queued_ns);
  completion.ended_ns =
      MAX(command->ended_ns ? command->ended_ns : loop_now, completion.started_ns);
  job_send_completion(command->report ? command_job(command) : NULL, command->session, command->id,
                      &completion, &command->problem);
  if (!completion.early)
    command->queue->unreported = 0;
}

/* A client knows by itself when it is doing its part. */
static bool is_running(const struct command *command) {
  if (command->state == COMMAND_ENDED || command->state == COMMAND_WITH_HOST)
    return false;
  const struct job *job = command_job(command);
  return job ? job->started_at : command->state == COMMAND_IN_FLIGHT || command->started_ns;
}

void command_report_start(struct command *command) {
  if (!command->queue->report_starts || !command->report || command->start_reported ||
      !is_running(command))
    return;
  if (!command->report_start_at)
    command->report_start_at = loop_now + START_REPORT_DELAY;
  if (!loop_due(command->report_start_at))
    return;
  command->start_reported = true;
  Hd__Reply reply = REPLY(command->id, STARTED, started, command->queue->id);
  session_send(command->session, &reply);
}

void command_hand_to_host(struct command *command) {
  command->state = COMMAND_WITH_HOST;
  send_completion(command);
}

void command_end(struct command *command) {
  struct queue *queue = command->queue;
  bool told = command->state == COMMAND_WITH_HOST;
  command->state = COMMAND_ENDED;
  if (!command->problem.status)
    unset_track_writes(command);
  if (command->kind == COMMAND_LAUNCH) {
    launch_keep_results(command);
    job_end(command->launch.job, &command->problem);
  }
  if (queue && !told && (command->report || command->problem.status))
    send_completion(command);
  else if (queue && !told)
    queue->unreported = command->id;
  /* A queue that waits for it may already have been advanced in this pass. */
  if (command->order.awaited)
    loop_again();

  release_holdings(command);
  bool oldest = queue && command == queue->commands;
  if (!command->problem.status || !queue || command->session->closed)
    command_forget(command);
  if (oldest)
    queue_retire(queue); // NOLINT(clang-analyzer-unix.Malloc): the queue holds a reference
}

void command_abort(struct command *command, Hd__Status status, const char *message) {
  if (command->state == COMMAND_ENDED || command->state == COMMAND_WITH_HOST ||
      command->kind == COMMAND_UNMAP)
    return;
  if (command->run && command->run->runner->has_begun(command->run)) {
    problem_set(&command->abort, status, "%s", message);
    command->queue->aborting = true;
    return;
  }
  problem_set(&command->problem, status, "%s", message);
  command_end(command);
}

static void abandon(struct command *command) {
  static const char message[] = "its client has gone";
  if (command->state == COMMAND_WITH_HOST) {
    if (command->kind == COMMAND_UNMAP)
      mapping_end(command->map.mapping, false);
    uses_damage(&command->uses, "a client went away while writing them");
    problem_set(&command->problem, HD__STATUS__CANCELLED, message);
    command_end(command);
  } else if (!command->order.needed || command->kind == COMMAND_USER_EVENT ||
             (command->kind == COMMAND_MAP && !command->map.mapping)) {
    command_abort(command, HD__STATUS__CANCELLED, message);
  }
}

void commands_abandon(struct session *session) {
  order_mark_needed(session);
  struct queue *queue;
  struct command *command;
  struct command *next;
  bool needs_workers = false;
  DL_FOREACH (active_queues, queue) {
    if (queue->session != session)
      continue;
    DL_FOREACH_SAFE (queue->commands, command, next) {
      needs_workers |= command->order.needed && command->owner == session->owner;
      abandon(command);
    }
  }
  if (session->owner)
    session->owner->abandoned = !needs_workers;
  HASH_ITER (hh, session->events, command, next) {
    if (command->kind == COMMAND_USER_EVENT)
      abandon(command);
    else
      command_forget(command);
  }
}
