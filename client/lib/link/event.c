#include "client/lib/link/event.h"

#include "client/lib/link/queue.h"
#include "client/lib/link/remote.h"
#include "client/lib/link/request.h"
#include "proto/base/clock.h"
#include "proto/transport/descriptors.h"

#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <utlist.h>

struct notification {
  heddle_event_callback *callback;
  void *context;
  struct notification *next;
};

static void let_go(struct object *object) {
  heddle_event *event = (heddle_event *)object;
  object_drop(event->queue);
}

void event_leave_index(heddle_event *event) {
  if (event->hh.tbl)
    HASH_DEL(event->queue->by_id, event);
  event->hh.tbl = NULL;
}

static void clear(struct object *object) {
  heddle_event *event = (heddle_event *)object;
  struct notification *notification;
  struct notification *next;
  LL_CONCAT(event->on_start, event->on_completion);
  LL_FOREACH_SAFE (event->on_start, notification, next)
    free(notification);
  event_leave_index(event);
  descriptor_close(&event->descriptor);
  free(event->message);
  free(event->job.data);
  free(event->after);
  if (event->buffers != event->few_buffers)
    free(event->buffers);
}

static const struct object_class event_class = {sizeof(heddle_event), let_go, clear};

bool object_is_event(const struct object *object) {
  return object->class == &event_class;
}

heddle_status event_create(heddle_connection *connection, enum event_kind kind,
                           heddle_event **event) {
  TRY(object_create(connection, &event_class, event));
  (*event)->kind = kind;
  (*event)->status = HEDDLE_PENDING;
  (*event)->descriptor = -1;
  return HEDDLE_OK;
}

void event_record(heddle_event *event, const Hd__Completion *completion) {
  const heddle_connection *connection = event->object.connection;
  if (event->posted_ns && completion->queued_ns)
    remote_adjust_clock(connection->remote, event->posted_ns, completion);
  event->times = (heddle_times){remote_time(connection, completion->queued_ns),
                                remote_time(connection, completion->started_ns),
                                remote_time(connection, completion->ended_ns)};
  if (completion->job.len && !event->job.data && (event->job.data = malloc(completion->job.len))) {
    memcpy(event->job.data, completion->job.data, completion->job.len);
    event->job.len = completion->job.len;
  }
}

static void call_back(heddle_event *event, struct notification **list) {
  heddle_connection *connection = event->object.connection;
  heddle_status status = event->status;
  while (*list) {
    struct notification *notification = *list;
    *list = notification->next;
    pthread_mutex_unlock(&connection->lock);
    notification->callback(notification->context, event, status);
    pthread_mutex_lock(&connection->lock);
    connection->receiver_tasks--;
    free(notification);
  }
}

void event_start(heddle_event *event) {
  event->started = true;
  call_back(event, &event->on_start);
}

void event_complete(heddle_event *event, heddle_status status, const char *message) {
  if (event->status != HEDDLE_PENDING)
    return;
  event->status = status;
  event->message = status ? strdup(message) : NULL;
  if (event->host_work)
    event->host_work->finish(event->host_work, event);
  event->host_work = NULL;
  if (event->descriptor >= 0)
    eventfd_write(event->descriptor, 1);
  call_back(event, &event->on_start);
  call_back(event, &event->on_completion);
}

static heddle_status outcome(heddle_event *event) {
  if (event->status == HEDDLE_OK)
    return HEDDLE_OK;
  if (event->status == HEDDLE_PENDING)
    return fail(HEDDLE_PENDING, "the event has not completed");
  if (event->queue && !event_was_withdrawn(event, event->status))
    queue_acknowledge(event->queue, event->epoch);
  return fail(event->status, "%s", event->message ? event->message : "");
}

heddle_status event_wait(heddle_event *event, uint64_t timeout_ns) {
  heddle_connection *connection = event->object.connection;
  if (event->status == HEDDLE_PENDING)
    request_flush(connection);
  if (event->status != HEDDLE_PENDING || !timeout_ns)
    return outcome(event);
  TRY(connection_may_wait(connection));

  uint64_t deadline_ns;
  if (__builtin_add_overflow(clock_now(), timeout_ns, &deadline_ns))
    deadline_ns = UINT64_MAX;
  while (event->status == HEDDLE_PENDING && connection_wait(connection, deadline_ns)) {
  }
  return outcome(event);
}

heddle_status heddle_event_wait(heddle_event *event, uint64_t timeout_ns) {
  REQUIRE(event);
  ENTER(event->object.connection);
  return event_wait(event, timeout_ns);
}

heddle_status heddle_event_poll(heddle_event *event) {
  REQUIRE(event);
  return heddle_event_wait(event, 0);
}

heddle_status heddle_event_descriptor(heddle_event *event, int *descriptor) {
  REQUIRE(event);
  REQUIRE(descriptor);
  ENTER(event->object.connection);
  if (event->descriptor < 0)
    event->descriptor = eventfd(event->status != HEDDLE_PENDING, EFD_CLOEXEC | EFD_NONBLOCK);
  if (event->descriptor < 0)
    return fail(HEDDLE_SYSTEM, "cannot make an event descriptor: %m");
  *descriptor = event->descriptor;
  request_flush(entered);
  return HEDDLE_OK;
}

/* Gives the event's status in `*status`, and queues the callback unless it is `*due` already. */
static heddle_status add_notification(heddle_event *event, bool on_start,
                                      struct notification wanted, heddle_status *status,
                                      bool *due) {
  ENTER(event->object.connection);
  *status = event->status;
  *due = event->status != HEDDLE_PENDING || (on_start && event->started);
  if (*due)
    return HEDDLE_OK;
  struct notification *notification = malloc(sizeof *notification);
  if (!notification)
    return fail_no_memory();
  *notification = wanted;
  struct notification **list = on_start ? &event->on_start : &event->on_completion;
  LL_APPEND(*list, notification);
  entered->receiver_tasks++;
  return HEDDLE_OK;
}

static heddle_status notify(heddle_event *event, bool on_start, heddle_event_callback *callback,
                            void *context) {
  REQUIRE(event);
  REQUIRE(callback);
  heddle_status status;
  bool due;
  TRY(add_notification(event, on_start, (struct notification){callback, context, NULL}, &status,
                       &due));
  if (due)
    callback(context, event, status);
  return HEDDLE_OK;
}

heddle_status heddle_event_notify(heddle_event *event, heddle_event_callback *callback,
                                  void *context) {
  return notify(event, false, callback, context);
}

heddle_status heddle_event_notify_start(heddle_event *event, heddle_event_callback *callback,
                                        void *context) {
  return notify(event, true, callback, context);
}

heddle_status heddle_event_peek(heddle_event *event, heddle_event_state *state) {
  REQUIRE(event);
  REQUIRE(state);
  ENTER(event->object.connection);
  if (event->status == HEDDLE_OK)
    *state = HEDDLE_EVENT_SUCCEEDED;
  else if (event->withdrawn)
    *state = HEDDLE_EVENT_WITHDRAWN;
  else if (event->status != HEDDLE_PENDING)
    *state = HEDDLE_EVENT_FAILED;
  else
    *state = event->started ? HEDDLE_EVENT_RUNNING : HEDDLE_EVENT_WAITING;
  return HEDDLE_OK;
}

heddle_status heddle_event_times(heddle_event *event, heddle_times *times) {
  REQUIRE(event);
  REQUIRE(times);
  ENTER(event->object.connection);
  if (event->status == HEDDLE_PENDING)
    return outcome(event);
  *times = event->times;
  return HEDDLE_OK;
}

static void complete_user_event(heddle_event *event, heddle_status status) {
  heddle_connection *connection = event->object.connection;
  Hd__Signal signal = HD__SIGNAL__INIT;
  signal.event = event->object.id;
  signal.outcome = (Hd__Status)status;
  Hd__Request request = REQUEST(SIGNAL, signal, &signal);
  if (!connection->lost)
    request_post(connection, &request);
  connection->pending_user_events--;
  event->times.started_ns = event->times.ended_ns = clock_now();

  object_retain(event);
  event_complete(event, status, "the program failed a user event");
  object_drop(event);
  connection_changed(connection);
  request_flush(connection);
}

heddle_status heddle_user_event_create(heddle_connection *connection, heddle_event **event) {
  REQUIRE(connection);
  REQUIRE(event);
  ENTER(connection);
  heddle_event *made;
  TRY(event_create(connection, EVENT_USER, &made));
  Hd__Request request = REQUEST(CREATE_USER_EVENT, create_user_event, &empty_message);
  heddle_status status = request_post(connection, &request);
  if (status) {
    object_drop(made);
    return status;
  }
  made->object.id = request.id;
  made->times.queued_ns = clock_now();
  connection->pending_user_events++;
  *event = made;
  return HEDDLE_OK;
}

static heddle_status check_pending_user_event(const heddle_event *event) {
  if (event->kind != EVENT_USER)
    return fail(HEDDLE_INVALID, "only a user event can be completed by the program");
  if (event->status != HEDDLE_PENDING)
    return fail(HEDDLE_INVALID, "the user event has been completed already");
  return HEDDLE_OK;
}

heddle_status heddle_user_event_withdraw(heddle_event *event, size_t *behind) {
  REQUIRE(event);
  ENTER(event->object.connection);
  TRY(check_pending_user_event(event));
  size_t count = queues_withdraw(event);
  if (behind)
    *behind = count;
  complete_user_event(event, HEDDLE_DEPENDENCY_FAILED);
  return HEDDLE_OK;
}

heddle_status heddle_user_event_complete(heddle_event *event, heddle_status outcome) {
  REQUIRE(event);
  ENTER(event->object.connection);
  TRY(check_pending_user_event(event));
  if (outcome == HEDDLE_PENDING)
    return fail(HEDDLE_INVALID, "HEDDLE_PENDING is not an outcome");
  complete_user_event(event, outcome);
  return HEDDLE_OK;
}

heddle_status heddle_event_cancel(heddle_event *event) {
  REQUIRE(event);
  ENTER(event->object.connection);
  if (event->status != HEDDLE_PENDING)
    return HEDDLE_OK;
  if (event->kind == EVENT_USER) {
    complete_user_event(event, HEDDLE_CANCELLED);
    return HEDDLE_OK;
  }
  Hd__Request request = REQUEST(CANCEL, cancel, event->object.id);
  if (event->kind == EVENT_JOB_WATCH)
    request = (Hd__Request)REQUEST(JOB_CANCEL, job_cancel, event->watched_job);
  TRY(request_post(entered, &request));
  request_flush(entered);
  return HEDDLE_OK;
}

heddle_event *heddle_event_retain(heddle_event *event) {
  if (!event || process_forked())
    return event;
  pthread_mutex_lock(&event->object.connection->lock);
  object_retain(event);
  pthread_mutex_unlock(&event->object.connection->lock);
  return event;
}

void heddle_event_release(heddle_event *event) {
  if (event && event->kind == EVENT_USER && !process_forked())
    heddle_event_cancel(event);
  object_release(event);
}

void job_watch_finish(heddle_event *watch, heddle_status status, const char *message) {
  DL_DELETE(watch->object.connection->job_watches, watch);
  event_complete(watch, status, message);
  object_drop(watch);
}

void job_watch_handle_completion(heddle_connection *connection, const Hd__Reply *reply) {
  heddle_event *watch;
  DL_SEARCH_SCALAR(connection->job_watches, watch, object.id, reply->id);
  if (!watch)
    return;
  event_record(watch, reply->completion);
  job_watch_finish(watch, (heddle_status)reply->status, reply->message);
}

void job_watches_fail_all(heddle_connection *connection) {
  while (connection->job_watches)
    job_watch_finish(connection->job_watches, HEDDLE_DISCONNECTED, connection->lost);
}
