#include "subqueues.h"

/* The daemon looks at every busy subqueue in each of its passes, and a device runs one command of a
 * program at a time. So more than a few would cost time and gain none. */
enum { FEW_SUBQUEUES = 16 };

/* More are worth it to get past breakpoints, but a user can have only 64 resumable jobs. */
enum { MANY_SUBQUEUES = 48 };

static void replace(heddle_event **held, heddle_event *event) {
  heddle_event_release(*held);
  *held = event;
}

static heddle_status collect(cl_command_queue queue, struct subqueue *subqueue) {
  if (subqueue->collected || !subqueue->last || state_of(subqueue->last) == HEDDLE_EVENT_SUCCEEDED)
    return HEDDLE_OK;
  heddle_status status =
      heddle_enqueue_marker(queue->main.handle, &(heddle_wait_list){1, &subqueue->last}, NULL);
  subqueue->collected = !status;
  queue->main.gates = gates_union(queue->main.gates, subqueue->gates);
  return status;
}

/* Keeps the failures that the program knows of from later markers and barriers. Returns whether
 * there are any. */
static bool forgive(cl_command_queue queue) {
  if (!atomic_exchange(&queue->failure_told, false))
    return false;
  heddle_queue_isolate(queue->main.handle);
  for (struct subqueue *subqueue = queue->subqueues; subqueue; subqueue = subqueue->next) {
    if (subqueue->last && state_of(subqueue->last) == HEDDLE_EVENT_FAILED)
      replace(&subqueue->last, NULL);
    subqueue->collected = false; /* `main` has not waited for it after a failure */
  }
  return true;
}

static heddle_status collect_all(cl_command_queue queue) {
  heddle_status status = HEDDLE_OK;
  for (struct subqueue *subqueue = queue->subqueues; subqueue && !status; subqueue = subqueue->next)
    status = collect(queue, subqueue);
  return status;
}

heddle_status subqueues_collect(cl_command_queue queue) {
  forgive(queue);
  return collect_all(queue);
}

/* A barrier may fail before all that it waits for has ended, so a new one takes its place. */
static heddle_status renew_barrier(cl_command_queue queue) {
  for (struct subqueue *subqueue = queue->subqueues; subqueue; subqueue = subqueue->next)
    subqueue->collected = false;
  heddle_event *renewed;
  heddle_status status = collect_all(queue);
  if (status || (status = heddle_enqueue_marker(queue->main.handle, NULL, &renewed)))
    return status;
  replace(&queue->barrier, renewed);
  queue->barrier_gates = queue->main.gates;
  return HEDDLE_OK;
}

static heddle_status follow_barrier(struct command *command) {
  cl_command_queue queue = command->queue;
  bool forgiven = forgive(queue);
  heddle_event_state state = queue->barrier ? state_of(queue->barrier) : HEDDLE_EVENT_SUCCEEDED;
  if (state == HEDDLE_EVENT_SUCCEEDED) {
    replace(&queue->barrier, NULL);
    return HEDDLE_OK;
  }
  bool renews = state == HEDDLE_EVENT_WITHDRAWN || (state == HEDDLE_EVENT_FAILED && forgiven);
  heddle_status status = renews ? renew_barrier(queue) : HEDDLE_OK;
  command->awaited[command->after.count++] = queue->barrier;
  command->gates = gates_union(command->gates, queue->barrier_gates);
  return status;
}

static struct subqueue *find_chain(const struct command *command) {
  for (cl_uint i = 0; i < command->ordering.count; i++) {
    cl_event event = command->ordering.after[i];
    if (event->queue == command->queue && event->subqueue->last == event_completion(event))
      return event->subqueue;
  }
  return NULL;
}

/* One that has not moved for long may have a stopped job, so the latest to be used is the best. */
static bool is_better(const struct subqueue *candidate, const struct subqueue *best) {
  if (!best || candidate->may_stop != best->may_stop)
    return !best || best->may_stop;
  return candidate->number > best->number;
}

/* An idle subqueue or one to share, or NULL if the command needs a new one. */
static struct subqueue *find_room(const struct command *command) {
  struct subqueue *best = NULL;
  size_t busy = 0;
  for (struct subqueue *each = command->queue->subqueues; each; each = each->next, busy++) {
    if (!each->last || has_completed(each->last)) {
      each->may_stop = false;
      return each;
    }
    if (gates_within(each->gates, command->gates) && is_better(each, best))
      best = each;
  }
  bool risks_stop = best && best->may_stop && !command->may_stop;
  return busy < (risks_stop ? MANY_SUBQUEUES : FEW_SUBQUEUES) ? NULL : best;
}

static heddle_status add_subqueue(cl_command_queue queue, struct subqueue **added) {
  struct subqueue *subqueue = calloc(1, sizeof *subqueue);
  heddle_status status = subqueue
                             ? heddle_queue_create(connection, &queue->options, &subqueue->handle)
                             : HEDDLE_NO_MEMORY;
  if (status) {
    free(subqueue);
    return status;
  }
  subqueue->next = queue->subqueues;
  *added = queue->subqueues = subqueue;
  return HEDDLE_OK;
}

static bool follows_all(const struct command *command) {
  return !command->ordering.count &&
         (command->type == CL_COMMAND_MARKER || command->type == CL_COMMAND_BARRIER);
}

heddle_status subqueues_place(struct command *command) {
  cl_command_queue queue = command->queue;
  heddle_status status = follow_barrier(command);
  if (status)
    return status;
  if (follows_all(command)) {
    command->subqueue = &queue->main;
    return collect_all(queue);
  }
  if ((command->subqueue = find_chain(command)))
    return HEDDLE_OK;
  struct subqueue *room = find_room(command);
  if (!room)
    return add_subqueue(queue, &command->subqueue);
  if ((status = collect(queue, room)))
    return status;
  command->subqueue = room;
  return heddle_queue_isolate(room->handle);
}

void subqueues_record(struct command *command) {
  cl_command_queue queue = command->queue;
  struct subqueue *subqueue = command->subqueue;
  if (command->type == CL_COMMAND_BARRIER && command->event) {
    replace(&queue->barrier, heddle_event_retain(command->event));
    queue->barrier_gates = command->gates;
  }
  if (subqueue == &queue->main)
    return;
  heddle_event *last = heddle_event_retain(command->pulled ? command->pulled : command->event);
  /* A command that was refused may have left pushes behind (host_sync.h). */
  if (!last && heddle_enqueue_marker(subqueue->handle, NULL, &last) != HEDDLE_OK)
    return;
  replace(&subqueue->last, last);
  subqueue->gates = command->gates;
  subqueue->number = queue->commands;
  subqueue->collected = false;
  subqueue->may_stop |= command->may_stop;
}

void subqueues_free(cl_command_queue queue) {
  for (struct subqueue *subqueue = queue->subqueues, *next; subqueue; subqueue = next) {
    next = subqueue->next;
    heddle_event_release(subqueue->last);
    heddle_queue_release(subqueue->handle);
    free(subqueue);
  }
  heddle_event_release(queue->barrier);
}
