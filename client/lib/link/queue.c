#include "client/lib/link/queue.h"

#include "client/lib/link/request.h"
#include "proto/base/clock.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <utlist.h>

/* Commands behind a running one are held back until there are this many bytes of them. */
enum { HELD_BYTES = 8192 };

static void clear(struct object *object) {
  heddle_queue *queue = (heddle_queue *)object;
  if (queue->hh.tbl)
    HASH_DEL(object->connection->queues, queue);
  free(queue->failure_message);
}

static heddle_status announce(heddle_queue *queue, const heddle_queue_options *options) {
  heddle_connection *connection = queue->object.connection;
  if (options->priority < HEDDLE_PRIORITY_LOW || options->priority > HEDDLE_PRIORITY_HIGH)
    return fail(HEDDLE_INVALID, "%lld is not a heddle_priority", (long long)options->priority);
  TRY(devices_resolve(connection, &options->devices, &queue->devices));

  Hd__CreateQueue create = HD__CREATE_QUEUE__INIT;
  create.priority = (int32_t)options->priority;
  create.allow_mapped = queue->allow_mapped = options->allow_mapped != 0;
  create.report_starts = options->report_starts != 0;
  if (options->devices.placement != HEDDLE_PLACE_AUTO) {
    create.n_devices = queue->devices.count;
    create.devices = queue->devices.ids;
  }
  Hd__Request request = REQUEST(CREATE_QUEUE, create_queue, &create);
  TRY(request_post(connection, &request));
  queue->object.id = request.id;
  queue->object.in_daemon = true;
  HASH_ADD(hh, connection->queues, object.id, sizeof queue->object.id, queue);
  return queue->hh.tbl ? HEDDLE_OK : fail_no_memory();
}

heddle_status heddle_queue_create(heddle_connection *connection,
                                  const heddle_queue_options *options, heddle_queue **queue) {
  static const struct object_class class = {sizeof(heddle_queue), NULL, clear};
  heddle_queue_options known;
  REQUIRE(connection);
  REQUIRE(queue);
  TRY(OPTIONS_READ(heddle_queue_options, &known, options));
  ENTER(connection);
  heddle_queue *made;
  TRY(object_create(connection, &class, &made));
  heddle_status status = announce(made, &known);
  if (status)
    object_drop(made);
  else
    *queue = made;
  return status;
}

void heddle_queue_release(heddle_queue *queue) {
  object_release(queue);
}

static heddle_event *first_awaited(const heddle_event *command) {
  for (size_t i = 0; i < command->after_count; i++)
    if (command->after[i]->status == HEDDLE_PENDING)
      return command->after[i];
  return NULL;
}

/* A command waits only for older events, so this ends. */
heddle_event *queue_front(const heddle_queue *queue) {
  heddle_event *front = queue->pending;
  for (const heddle_event *awaited; front && (awaited = first_awaited(front));)
    front = awaited->queue ? awaited->queue->pending : NULL;
  return front;
}

heddle_status queue_make_room(heddle_queue *queue) {
  heddle_connection *connection = queue->object.connection;
  if (connection->pending_commands < MAX_PENDING_COMMANDS)
    return HEDDLE_OK;
  request_flush(connection);
  while (connection->pending_commands >= MAX_PENDING_COMMANDS) {
    if ((connection->pending_user_events && !queue_front(queue)) ||
        connection_in_callback(connection))
      return fail(HEDDLE_LIMIT,
                  "%d commands are pending, and waiting for them here might never end",
                  MAX_PENDING_COMMANDS);
    connection_wait(connection, HEDDLE_FOREVER);
  }
  return HEDDLE_OK;
}

/* Fills in the command's `after`, which the caller frees, or its `doomed`, and the `after` of the
 * event that stands for it. */
static heddle_status add_wait_list(heddle_event *waiter, const heddle_wait_list *after,
                                   Hd__Command *command) {
  if (!after || !after->count)
    return HEDDLE_OK;
  if (after->count > MAX_WAIT_LIST)
    return fail(HEDDLE_LIMIT, "a wait list has %zu events; the limit is %d", after->count,
                MAX_WAIT_LIST);
  command->after = calloc(after->count, sizeof *command->after);
  waiter->after = calloc(after->count, sizeof(heddle_event *));
  if (!command->after || !waiter->after)
    return fail_no_memory();
  for (size_t i = 0; i < after->count; i++) {
    heddle_event *event = after->events ? after->events[i] : NULL;
    if (!event)
      return fail(HEDDLE_INVALID, "event %zu of the wait list is NULL", i);
    TRY(object_check(waiter->object.connection, event, "event in the wait list"));
    if (event->kind == EVENT_JOB_WATCH)
      return fail(HEDDLE_INVALID, "event %zu of the wait list watches a job, and cannot be there",
                  i);
    waiter->withdrawn |= event->withdrawn && event->status != HEDDLE_OK;
    if (event->status == HEDDLE_PENDING) {
      command->after[command->n_after++] = event->object.id;
      waiter->after[waiter->after_count++] = event;
    } else if (event->status) {
      command->doomed = event->message && *event->message ? event->message : "it failed";
    }
  }
  return HEDDLE_OK;
}

heddle_status queue_post(heddle_queue *queue, Hd__Command *command, const heddle_wait_list *after,
                         heddle_event **done, heddle_event **posted) {
  heddle_connection *connection = queue->object.connection;
  bool launch = command->action_case == HD__COMMAND__ACTION_LAUNCH;
  heddle_event *event;
  TRY(event_create(connection, launch ? EVENT_LAUNCH : EVENT_COMMAND, &event));

  command->queue = queue->object.id;
  command->epoch = queue->epoch;
  event->resumable = launch && command->launch->resume;
  command->report |= done || event->resumable;
  Hd__Request request = REQUEST(COMMAND, command, command);
  size_t most_buffers = launch ? command->launch->n_arguments : 2;
  event->buffers = most_buffers <= FEW_BUFFERS ? event->few_buffers
                                               : calloc(most_buffers, sizeof(heddle_buffer *));
  heddle_status status = event->buffers ? add_wait_list(event, after, command) : fail_no_memory();
  if (!status)
    status = request_post(connection, &request);
  free(command->after);
  if (status) {
    object_drop(event);
    return status;
  }

  event->object.id = request.id;
  event->queue = object_retain(queue);
  event->epoch = queue->epoch;
  queue->epoch += event->withdrawn;
  for (size_t i = 0; i < event->after_count; i++)
    object_retain(event->after[i]);
  event->posted_ns = connection->remote ? clock_now() : 0;
  event->reported = command->report;
  DL_APPEND(queue->pending, event);
  if (!queue->unindexed)
    queue->unindexed = event;
  connection->pending_commands++;
  if (done)
    *done = object_retain(event);
  *posted = event;
  return HEDDLE_OK;
}

void queue_send_soon(heddle_queue *queue) {
  heddle_connection *connection = queue->object.connection;
  bool answer_due = queue->pending && queue->pending->object.id <= connection->last_sent_id;
  if (!answer_due || bytes_length(&connection->outbox) >= HELD_BYTES)
    request_flush(connection);
}

void queue_acknowledge(heddle_queue *queue, uint64_t epoch) {
  if (epoch < queue->untold_epoch)
    return;
  queue->untold_epoch = epoch + 1;
  queue->epoch = MAX(queue->epoch, epoch + 1);
  if (queue->failed_epoch > epoch)
    return;
  queue->failure = HEDDLE_OK;
  free(queue->failure_message);
  queue->failure_message = NULL;
}

static bool awaits_withdrawn(const heddle_event *command) {
  for (size_t i = 0; i < command->after_count; i++)
    if (command->after[i]->withdrawn)
      return true;
  return false;
}

/* The connection lists its objects newest first, and a command depends only on older ones. So one
 * pass from the user event to the head of that list finds them all. */
size_t queues_withdraw(heddle_event *user_event) {
  const struct object *newest = user_event->object.connection->objects;
  size_t behind = 0;
  user_event->withdrawn = true;
  for (struct object *object = &user_event->object; object != newest;) {
    object = object->prev;
    heddle_event *command = (heddle_event *)object;
    if (!object_is_event(object) || !command->queue || command->status != HEDDLE_PENDING ||
        command->withdrawn)
      continue;
    heddle_queue *queue = command->queue;
    bool awaits = awaits_withdrawn(command);
    bool follows = command != queue->pending && command->prev->withdrawn &&
                   command->prev->epoch == command->epoch;
    command->withdrawn = awaits || follows;
    behind += follows && !awaits;
    queue->epoch += command->withdrawn && command->epoch == queue->epoch;
  }
  return behind;
}

static void complete(heddle_event *event, heddle_status status, const char *message) {
  heddle_queue *queue = event->queue;
  if (status && event->status == HEDDLE_PENDING) {
    if (event->epoch >= queue->untold_epoch && !queue->failure &&
        !event_was_withdrawn(event, status)) {
      queue->failed_epoch = event->epoch;
      queue->failure = status;
      queue->failure_message = strdup(message);
    }
    if (event->reported)
      request_release(queue->object.connection, event->object.id);
  }
  event_complete(event, status, message);
}

/* It stays pending through its callbacks, so that heddle_queue_finish() waits for them too. */
static void retire_oldest(heddle_queue *queue, heddle_status status, const char *message) {
  heddle_event *event = queue->pending;
  complete(event, status, message);
  if (event->release_buffers)
    event->release_buffers(event);
  while (event->after_count)
    object_drop(event->after[--event->after_count]);
  if (queue->unindexed == event)
    queue->unindexed = event->next;
  DL_DELETE(queue->pending, event);
  event_leave_index(event);
  queue->object.connection->pending_commands--;
  object_drop(event);
}

/* Does the host's share of a command, and tells the daemon that the queue may go on. */
static void run_host_work(heddle_event *event) {
  heddle_connection *connection = event->object.connection;
  event_start(event);
  event->host_work->run(event->host_work, event);
  event->times.ended_ns = MAX(clock_now(), event->times.started_ns);

  Hd__Signal signal = HD__SIGNAL__INIT;
  signal.event = event->object.id;
  Hd__Request request = REQUEST(SIGNAL, signal, &signal);
  request_post(connection, &request);
}

/* Nearly every reply is for the oldest command. Only a cancelled one completes out of order, so
 * commands enter the index when that happens, and otherwise cost it nothing. */
static heddle_event *find_pending(heddle_queue *queue, uint64_t id) {
  heddle_event *event = queue->pending;
  if (!event || event->object.id >= id)
    return event && event->object.id == id ? event : NULL;
  for (; (event = queue->unindexed); queue->unindexed = event->next) {
    HASH_ADD(hh, queue->by_id, object.id, sizeof event->object.id, event);
    if (!event->hh.tbl) /* without memory, its completion would never find it */
      connection_abort(queue->object.connection);
  }
  HASH_FIND(hh, queue->by_id, &id, sizeof id, event);
  return event;
}

/* NULL unless the queue has that command pending. */
static heddle_event *find_command(heddle_connection *connection, uint64_t queue_id, uint64_t id) {
  heddle_queue *queue;
  HASH_FIND(hh, connection->queues, &queue_id, sizeof queue_id, queue);
  return queue ? find_pending(queue, id) : NULL;
}

void queue_handle_start(heddle_connection *connection, const Hd__Reply *reply) {
  heddle_event *event = find_command(connection, reply->started, reply->id);
  if (event)
    event_start(event);
}

void queue_handle_completion(heddle_connection *connection, const Hd__Reply *reply) {
  const Hd__Completion *completion = reply->completion;
  heddle_queue *queue;
  HASH_FIND(hh, connection->queues, &completion->queue, sizeof completion->queue, queue);
  if (!queue)
    return;

  object_retain(queue);
  while (!completion->early && queue->pending && queue->pending->object.id < reply->id)
    retire_oldest(queue, HEDDLE_OK, "");
  heddle_event *event = find_pending(queue, reply->id);
  if (event && event->status == HEDDLE_PENDING) {
    event_record(event, completion);
    if (completion->turn && event->host_work)
      run_host_work(event);
  }
  if (event && completion->early)
    complete(event, (heddle_status)reply->status, reply->message);
  else if (event)
    retire_oldest(queue, (heddle_status)reply->status, reply->message);
  object_drop(queue);
}

void queue_handle_chunk(heddle_connection *connection, const Hd__Reply *reply) {
  const heddle_event *event = find_command(connection, reply->chunk->queue, reply->id);
  if (!event || !event->host_work || !event->host_work->receive(event->host_work, reply->chunk))
    connection_abort(connection);
}

void queues_fail_all(heddle_connection *connection) {
  heddle_queue *queue = object_retain(connection->queues);
  while (queue) {
    while (queue->pending)
      retire_oldest(queue, HEDDLE_DISCONNECTED, connection->lost);
    heddle_queue *next = object_retain(queue->hh.next);
    object_drop(queue);
    queue = next;
  }
}

heddle_status heddle_queue_flush(heddle_queue *queue) {
  REQUIRE(queue);
  ENTER(queue->object.connection);
  request_flush(entered);
  return connection_alive(entered);
}

heddle_status heddle_queue_isolate(heddle_queue *queue) {
  REQUIRE(queue);
  ENTER(queue->object.connection);
  queue->epoch++;
  return HEDDLE_OK;
}

heddle_status heddle_queue_finish(heddle_queue *queue) {
  REQUIRE(queue);
  ENTER(queue->object.connection);
  TRY(connection_may_wait(entered));
  uint64_t last_id = entered->last_id;
  request_flush(entered);
  while (queue->pending && queue->pending->object.id <= last_id)
    connection_wait(entered, HEDDLE_FOREVER);
  if (!queue->failure)
    return connection_alive(entered);
  heddle_status status =
      fail(queue->failure, "%s", queue->failure_message ? queue->failure_message : "");
  queue_acknowledge(queue, queue->epoch);
  return status;
}

heddle_status heddle_enqueue_marker(heddle_queue *queue, const heddle_wait_list *after,
                                    heddle_event **done) {
  REQUIRE(queue);
  ENTER(queue->object.connection);
  TRY(queue_make_room(queue));
  Hd__Command command = COMMAND(MARKER, marker, &empty_message);
  heddle_event *event;
  TRY(queue_post(queue, &command, after, done, &event));
  queue_send_soon(queue);
  return HEDDLE_OK;
}
