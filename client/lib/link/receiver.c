#include "client/lib/link/receiver.h"

#include "client/lib/link/event.h"
#include "client/lib/link/queue.h"
#include "client/lib/link/remote.h"
#include "client/lib/link/request.h"
#include "proto/transport/stream.h"

#include <stdio.h>

enum { READ_BYTES = 64 * 1024 };
#define LOAN MILLISECOND

static void deliver_output(heddle_connection *connection, const Hd__Output *output) {
  if (!connection->on_output || !output->text.len)
    return;
  pthread_mutex_unlock(&connection->lock);
  connection->on_output(connection->output_context, output->job, (const char *)output->text.data,
                        output->text.len);
  pthread_mutex_lock(&connection->lock);
}

static void deliver_notice(heddle_connection *connection, const char *text) {
  if (!connection->on_notice)
    return;
  pthread_mutex_unlock(&connection->lock);
  connection->on_notice(connection->notice_context, text);
  pthread_mutex_lock(&connection->lock);
}

static void note_closing(heddle_connection *connection, const Hd__Reply *reply) {
  connection->close_status = (heddle_status)reply->status;
  snprintf(connection->close_reason, sizeof connection->close_reason,
           "the daemon closed the connection: %s", reply->message);
}

static void handle(heddle_connection *connection, const Hd__Reply *reply) {
  if (reply->body_case == HD__REPLY__BODY_COMPLETION && reply->completion->queue)
    queue_handle_completion(connection, reply);
  else if (reply->body_case == HD__REPLY__BODY_COMPLETION)
    job_watch_handle_completion(connection, reply);
  else if (reply->body_case == HD__REPLY__BODY_STARTED)
    queue_handle_start(connection, reply);
  else if (reply->body_case == HD__REPLY__BODY_OUTPUT)
    deliver_output(connection, reply->output);
  else if (reply->body_case == HD__REPLY__BODY_NOTICE)
    deliver_notice(connection, reply->notice);
  else if (reply->body_case == HD__REPLY__BODY_CHUNK)
    queue_handle_chunk(connection, reply);
  else if (reply->id)
    request_answer(connection, reply);
  else if (reply->status)
    note_closing(connection, reply);
}

static void handle_inbox(heddle_connection *connection) {
  struct tls_reason reason;
  bool sound =
      !connection->remote || tls_open(connection->remote->tls, &connection->inbox, &reason);
  enum frame_result result;
  void *reply;
  while ((result = frame_take(&connection->inbox, &hd__reply__descriptor, &connection->reply_arena,
                              &reply)) == FRAME_OK)
    handle(connection, reply);
  if (result != FRAME_INCOMPLETE || !sound)
    stream_close(connection->stream);
  request_flush(connection);
  connection_changed(connection);
}

static bool may_lend(const heddle_connection *connection) {
  return !connection->receiver_tasks && !connection->on_output && !connection->on_notice &&
         !connection->remote;
}

void receiver_recall(heddle_connection *connection) {
  if (connection->lent)
    pthread_cond_signal(&connection->recalled);
  connection->lent = false;
}

/* With no duties, handling a reply never drops the lock. */
void receiver_poll(heddle_connection *connection) {
  if (!may_lend(connection))
    receiver_recall(connection);
  uint8_t *room = connection->lent ? bytes_reserve(&connection->inbox, READ_BYTES) : NULL;
  if (!room)
    return;
  connection->lent_until = clock_now() + LOAN;
  size_t received = stream_try_read(connection->stream, room, READ_BYTES);
  connection->inbox.end += received;
  if (received)
    handle_inbox(connection);
}

static void lend(heddle_connection *connection) {
  connection->lent = connection->spinners && may_lend(connection);
  connection->lent_until = clock_now() + LOAN;
  while (connection->lent && clock_now() < connection->lent_until) {
    struct timespec until = clock_timespec(connection->lent_until);
    pthread_cond_clockwait(&connection->recalled, &connection->lock, CLOCK_MONOTONIC, &until);
  }
  connection->lent = false;
}

static void lose_connection(heddle_connection *connection) {
  stream_close(connection->stream);
  pthread_mutex_lock(&connection->lock);
  if (!*connection->close_reason)
    snprintf(connection->close_reason, sizeof connection->close_reason,
             "lost the connection to the daemon at %s", connection->url);
  connection->lost = connection->close_reason;
  queues_fail_all(connection);
  job_watches_fail_all(connection);
  connection_changed(connection);
  pthread_mutex_unlock(&connection->lock);
}

void *receiver_run(void *argument) {
  heddle_connection *connection = argument;
  struct bytes *arrivals =
      connection->remote ? tls_incoming(connection->remote->tls) : &connection->inbox;
  for (uint8_t *room; (room = bytes_reserve(arrivals, READ_BYTES));) {
    stream_start_read(connection->stream, room, READ_BYTES);
    size_t received = stream_finish_read(connection->stream);
    if (!received)
      break;
    pthread_mutex_lock(&connection->lock);
    arrivals->end += received;
    handle_inbox(connection);
    lend(connection);
    pthread_mutex_unlock(&connection->lock);
  }
  lose_connection(connection);
  arena_free(&connection->reply_arena);
  return NULL;
}
