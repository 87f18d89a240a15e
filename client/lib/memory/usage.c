#include "client/lib/memory/usage.h"

#include "client/lib/link/queue.h"
#include "client/lib/link/request.h"
#include "proto/base/clock.h"

/* Enough to keep a device busy, and little beside the 1,024 descriptors that a process may be
 * limited to. One buffer is always allowed, however large it is. */
enum { MAX_BACKLOG_BUFFERS = 64, MAX_BACKLOG_BYTES = 256 << 20 };

/* The daemon does not announce that a job has stopped, so a waiting client asks this often. */
#define STOP_POLL_INTERVAL (100 * MILLISECOND)

/* Call these two around every change to an allocation's handles, commands or latest queue. */
static void leave_backlog(const heddle_buffer *root) {
  if (root->handles || !root->commands)
    return;
  root->latest_queue->backlog.buffers--;
  root->latest_queue->backlog.bytes -= root->allocation_bytes;
}

static void join_backlog(const heddle_buffer *root) {
  if (root->handles || !root->commands)
    return;
  root->latest_queue->backlog.buffers++;
  root->latest_queue->backlog.bytes += root->allocation_bytes;
}

static void notify_if_unused(heddle_buffer *buffer) {
  heddle_connection *connection = buffer->object.connection;
  heddle_release_callback *callback = buffer->on_unused;
  if (buffer->commands || !callback)
    return;
  buffer->on_unused = NULL;
  pthread_mutex_unlock(&connection->lock);
  callback(buffer->unused_context);
  pthread_mutex_lock(&connection->lock);
  connection->receiver_tasks--;
}

/* The command has left its queue. The lock is dropped while release callbacks run. */
static void usage_end(heddle_event *command) {
  while (command->buffer_count) {
    heddle_buffer *buffer = command->buffers[--command->buffer_count];
    heddle_buffer *root = buffer->root;
    leave_backlog(root);
    buffer->commands -= buffer != root;
    if (!--root->commands) {
      object_drop(root->latest_queue);
      root->latest_queue = NULL;
    }
    join_backlog(root);
    notify_if_unused(buffer);
    notify_if_unused(root);
    object_drop(buffer);
  }
}

void usage_add(heddle_event *command, heddle_buffer *buffer) {
  if (!buffer)
    return;
  heddle_buffer *root = buffer->root;
  command->buffers[command->buffer_count++] = object_retain(buffer);
  command->release_buffers = usage_end;
  leave_backlog(root);
  buffer->commands += buffer != root;
  root->commands++;
  object_drop(root->latest_queue);
  root->latest_queue = object_retain(command->queue);
  join_backlog(root);
}

void heddle_buffer_release_notify(heddle_buffer *buffer, heddle_release_callback *callback,
                                  void *context) {
  if (process_forked())
    return;
  bool in_use = false;
  if (buffer) {
    heddle_connection *connection = buffer->object.connection;
    pthread_mutex_lock(&connection->lock);
    buffer->root->handles--;
    join_backlog(buffer->root);
    in_use = buffer->commands;
    if (in_use && callback) {
      buffer->on_unused = callback;
      buffer->unused_context = context;
      connection->receiver_tasks++;
    }
    pthread_mutex_unlock(&connection->lock);
    object_release(buffer);
  }
  if (callback && !in_use)
    callback(context);
}

void heddle_buffer_release(heddle_buffer *buffer) {
  heddle_buffer_release_notify(buffer, NULL, NULL);
}

/* The part of the backlog that will go without the program's help. `*resumable`, unless that is
 * NULL, gets a launch that holds some of it up and may stop, if there is one. */
static struct backlog moving_backlog(const heddle_connection *connection,
                                     heddle_event **resumable) {
  struct backlog total = {0};
  if (connection_in_callback(connection))
    return total;
  for (const heddle_queue *queue = connection->queues; queue; queue = queue->hh.next) {
    heddle_event *front = queue->backlog.buffers ? queue_front(queue) : NULL;
    if (!front)
      continue;
    total.buffers += queue->backlog.buffers;
    total.bytes += queue->backlog.bytes;
    if (resumable && front->resumable)
      *resumable = front;
  }
  return total;
}

bool usage_has_backlog(const heddle_connection *connection) {
  return moving_backlog(connection, NULL).buffers;
}

static bool is_large(struct backlog backlog) {
  return backlog.buffers >= MAX_BACKLOG_BUFFERS ||
         (backlog.buffers > 1 && backlog.bytes > MAX_BACKLOG_BYTES);
}

static bool is_stopped(const heddle_event *launch) {
  struct arena arena = {0};
  Hd__Request request = REQUEST(EVENT_JOB, event_job, launch->object.id);
  Hd__Reply *reply;
  bool stopped = request_call(launch->object.connection, &request, HD__REPLY__BODY_JOB, &arena,
                              &reply) == HEDDLE_OK &&
                 reply->job->state == HD__JOB__STATE__STOPPED;
  arena_free(&arena);
  return stopped;
}

static bool is_any(struct backlog backlog) {
  return backlog.buffers;
}

static void wait_unless_stopped(heddle_connection *connection, bool (*too_much)(struct backlog)) {
  for (heddle_event *resumable = NULL; too_much(moving_backlog(connection, &resumable));
       resumable = NULL) {
    if (resumable && is_stopped(resumable))
      return;
    request_flush(connection);
    if (too_much(moving_backlog(connection, NULL)))
      connection_wait(connection, clock_now() + STOP_POLL_INTERVAL);
  }
}

void usage_limit_backlog(heddle_connection *connection, bool room_is_short) {
  wait_unless_stopped(connection, room_is_short ? is_any : is_large);
}

void usage_drain_backlog(heddle_connection *connection) {
  request_flush(connection);
  while (usage_has_backlog(connection))
    connection_wait(connection, HEDDLE_FOREVER);
}
