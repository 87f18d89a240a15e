#include "daemon/heddled/queue/command.h"

#include "daemon/heddled/buffers/kept.h"
#include "daemon/heddled/clients/session.h"
#include "daemon/heddled/pool/rescue.h"
#include "daemon/heddled/queue/launch.h"
#include "daemon/heddled/run/debug/checks.h"
#include "daemon/heddled/run/debug/resumable.h"
#include "daemon/heddled/run/split/split.h"
#include "proto/base/alloc.h"

#include <inttypes.h>
#include <sys/param.h>
#include <utlist.h>

/* How long a stopped command's operation may go on. It gets longer if the worker holds other data,
 * which would have to be saved, or resumable jobs, which would be lost. */
#define SHORT_GRACE (90 * MILLISECOND)
#define LONG_GRACE (1000 * MILLISECOND)

struct queue *active_queues;

struct queue *queue_retain(struct queue *queue) {
  queue->references++;
  return queue;
}

void queue_drop(struct queue *queue) {
  if (!queue || --queue->references)
    return;
  problem_clear(&queue->failure);
  session_drop(queue->session);
  free(queue);
}

void mapping_end(const struct mapping *mapping, bool arrived) {
  if (!mapping->granted || !mapping->writable)
    return;
  if (arrived)
    allocation_host_wrote(mapping->buffer->allocation, mapping->range);
  else
    allocation_lose(mapping->buffer->allocation, mapping->range,
                    "a client went away while writing them");
}

void mapping_drop(struct mapping *mapping) {
  if (!mapping || --mapping->references)
    return;
  buffer_drop(mapping->buffer);
  free(mapping);
}

struct command *command_create(struct session *session, enum command_kind kind, uint64_t id,
                               size_t use_count, size_t extra) {
  static uint64_t last_serial;
  struct command *command = xalloc(1, sizeof *command + use_count * sizeof(struct use) + extra);
  command->references = 1;
  command->kind = kind;
  command->session = session_retain(session);
  command->owner = owner_retain(session->owner);
  command->id = id;
  command->serial = ++last_serial;
  command->uses = (struct uses){.items = (struct use *)(command + 1), .count = use_count};
  command->queued_ns = loop_now;
  return command;
}

struct command *command_retain(struct command *command) {
  command->references++;
  return command;
}

static void release_launch(struct launch *launch, size_t argument_count) {
  for (size_t i = 0; launch->labels && i < argument_count; i++)
    free(launch->labels[i]);
  for (uint32_t id = 0; launch->variants && id < device_count; id++)
    build_drop(launch->variants[id]);
  free(launch->labels);
  free(launch->variants);
  images_free(launch);
  program_drop(launch->program);
  *launch = (struct launch){0};
}

/* Lets go of all but its outcome, which those who wait for it still need. */
static void release_holdings(struct command *command) {
  resumable_free(command->resumable);
  split_free(command->split);
  command->split = NULL;
  uses_abandon(&command->uses);
  uses_unlock(&command->uses, command->serial);
  command_place(command, NULL, 0);
  FOR_EACH_USE (use, &command->uses)
    buffer_drop(use->buffer);
  if (command->kind == COMMAND_LAUNCH)
    release_launch(&command->launch, command->uses.count);
  if (command->kind == COMMAND_MAP || command->kind == COMMAND_UNMAP) {
    mapping_drop(command->mapping);
    command->mapping = NULL;
  }
  command->uses.count = 0;
  while (command->after_count)
    command_drop(command->after[--command->after_count]);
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
  free(command->after);
  free(command);
}

void command_enter(struct command *command, struct queue *queue) {
  struct session *session = command->session;
  if (command->report) {
    command_retain(command);
    HASH_ADD(hh, session->events, id, sizeof command->id, command);
  }
  if (!queue) {
    command_drop(command);
    return;
  }
  command->queue = queue;
  session->pending_commands++;
  DL_APPEND(queue->commands, command);
  if (!queue->unsent)
    queue->unsent = command;
  if (!queue->active) {
    queue->active = true;
    queue_retain(queue);
    DL_APPEND(active_queues, queue);
  }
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

void command_report(struct command *command, bool turn) {
  Hd__Completion completion = HD__COMPLETION__INIT;
  completion.queue = command->queue->id;
  completion.early = command != command->queue->commands;
  completion.turn = turn;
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

static void keep_results(struct command *command) {
  char **labels = command->launch.labels;
  for (size_t i = 0; labels && i < command->uses.count && !command->problem.status; i++)
    if (labels[i])
      kept_put(command->session->user, labels[i], command->uses.items[i].buffer, &command->problem);
}

void command_inherit_failure(struct command *command) {
  const struct queue *queue = command->queue;
  if (!queue->failure.status || queue->failed_epoch != command->epoch)
    return;
  if (queue->failure.status == HD__STATUS__DEPENDENCY_FAILED)
    problem_copy(&command->problem, &queue->failure);
  else
    problem_set(&command->problem, HD__STATUS__DEPENDENCY_FAILED,
                "not run, because an earlier command failed: %.4000s", queue->failure.message);
}

void command_retire(struct command *command) {
  struct queue *queue = command->queue;
  if (command->problem.status &&
      (!queue->failure.status || queue->failed_epoch != command->epoch)) {
    problem_clear(&queue->failure);
    problem_copy(&queue->failure, &command->problem);
    queue->failed_epoch = command->epoch;
  }
  if (queue->unsent == command)
    queue->unsent = command->next;
  DL_DELETE(queue->commands, command);
  command->session->pending_commands--;
  command_drop(command);
}

void command_end(struct command *command) {
  struct queue *queue = command->queue;
  bool told = command->state == COMMAND_WITH_HOST;
  command->state = COMMAND_ENDED;
  if (!command->problem.status)
    checks_track_writes(command);
  if (command->kind == COMMAND_LAUNCH) {
    keep_results(command);
    job_end(command->launch.job, &command->problem);
  }
  if (queue && !told && (command->report || command->problem.status))
    command_report(command, false);
  else if (queue && !told)
    queue->unreported = command->id;
  /* A queue that waits for it may have had its look in this pass already. */
  if (command->awaited)
    loop_again();

  release_holdings(command);
  bool oldest = queue && command == queue->commands;
  if (!command->problem.status || !queue || command->session->closed)
    command_forget(command);
  if (oldest)
    command_retire(command); // NOLINT(clang-analyzer-unix.Malloc): the queue holds a reference
}

static bool has_begun(const struct command *command) {
  return command->state == COMMAND_IN_FLIGHT ||
         (command->split && split_has_begun(command->split)) ||
         (command->resumable && command->resumable->worker_serial);
}

void command_abort(struct command *command, Hd__Status status, const char *message) {
  if (command->state == COMMAND_ENDED || command->state == COMMAND_WITH_HOST ||
      command->kind == COMMAND_UNMAP)
    return;
  if (has_begun(command)) {
    problem_set(&command->abort, status, "%s", message);
    command->queue->aborting = true;
    return;
  }
  problem_set(&command->problem, status, "%s", message);
  command_end(command);
}

void command_enforce_abort(struct command *command, struct worker *worker) {
  if (!command->kill_at)
    command->kill_at = loop_now + SHORT_GRACE;
  if (worker_is_ending(worker) || !loop_due(command->kill_at))
    return;
  bool precious = rescue_has_data(worker) || (!command->resumable && worker->slot->resumables);
  if (precious && !loop_due(command->kill_at - SHORT_GRACE + LONG_GRACE))
    return;
  const struct job *job = command_job(command);
  AUTO_FREE char *reason = job ? xformat("job %" PRIu64 " had to be ended", job->id)
                               : xstrdup("a command was cancelled");
  rescue_start(worker, reason);
}

/* Marks all that comes before a needed command: on its queue, and through wait lists. Everything
 * that a command waits for is older than it, so repeating this settles. */
static bool spread_need(struct queue *queue) {
  bool changed = false;
  bool needed = false;
  struct command *command = queue->commands ? queue->commands->prev : NULL;
  for (; command; command = command == queue->commands ? NULL : command->prev) {
    needed = command->needed |= needed;
    for (size_t i = 0; needed && i < command->after_count; i++) {
      changed |= !command->after[i]->needed;
      command->after[i]->needed = true;
    }
  }
  return changed;
}

static void abandon(struct command *command) {
  static const char message[] = "its client has gone";
  if (command->state == COMMAND_WITH_HOST) {
    if (command->kind == COMMAND_UNMAP)
      mapping_end(command->mapping, false);
    uses_damage(&command->uses, "a client went away while writing them");
    problem_set(&command->problem, HD__STATUS__CANCELLED, message);
    command_end(command);
  } else if (!command->needed || command->kind == COMMAND_USER_EVENT ||
             (command->kind == COMMAND_MAP && !command->mapping)) {
    command_abort(command, HD__STATUS__CANCELLED, message);
  }
}

void commands_abandon(struct session *session) {
  struct queue *queue;
  for (bool changed = true; changed;) {
    changed = false;
    DL_FOREACH (active_queues, queue)
      changed |= queue->session == session && spread_need(queue);
  }
  struct command *command;
  struct command *next;
  DL_FOREACH (active_queues, queue) {
    if (queue->session != session)
      continue;
    DL_FOREACH_SAFE (queue->commands, command, next)
      abandon(command);
  }
  HASH_ITER (hh, session->events, command, next) {
    if (command->kind == COMMAND_USER_EVENT)
      abandon(command);
    else
      command_forget(command);
  }
}
