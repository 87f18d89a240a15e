#include "client/lib/receiver.h"

#include "client/lib/event.h"
#include "client/lib/queue.h"
#include "client/lib/request.h"
#include "proto/stream.h"

#include <stdio.h>

enum { READ_BYTES = 64 * 1024 };

static void deliver_output(heddle_connection *connection, const Hd__Output *output) {
  if (!connection->on_output || !output->text.len)
    return;
  pthread_mutex_unlock(&connection->lock);
  connection->on_output(connection->output_context, output->job, (const char *)output->text.data,
                        output->text.len);
  pthread_mutex_lock(&connection->lock);
}

static void handle(heddle_connection *connection, const Hd__Reply *reply) {
  if (reply->body_case == HD__REPLY__BODY_COMPLETION && reply->completion->queue)
    queue_handle_completion(connection, reply);
  else if (reply->body_case == HD__REPLY__BODY_COMPLETION)
    watch_handle_completion(connection, reply);
  else if (reply->body_case == HD__REPLY__BODY_OUTPUT)
    deliver_output(connection, reply->output);
  else if (reply->id)
    request_answer(connection, reply);
  else if (reply->status)
    snprintf(connection->farewell, sizeof connection->farewell,
             "the daemon closed the connection: %s", reply->message);
}

/* Takes the lock. False if the daemon sent what is no reply. */
static bool handle_all(heddle_connection *connection, struct bytes *input, struct arena *arena) {
  enum frame_result result;
  void *reply;
  pthread_mutex_lock(&connection->lock);
  while ((result = frame_take(input, &hd__reply__descriptor, arena, &reply)) == FRAME_OK)
    handle(connection, reply);
  request_flush(connection);
  connection_changed(connection);
  pthread_mutex_unlock(&connection->lock);
  return result == FRAME_INCOMPLETE;
}

static void lose_connection(heddle_connection *connection) {
  stream_close(connection->stream);
  pthread_mutex_lock(&connection->lock);
  if (!*connection->farewell)
    snprintf(connection->farewell, sizeof connection->farewell,
             "lost the connection to the daemon at %s", connection->url);
  connection->lost = connection->farewell;
  queues_fail_all(connection);
  watches_fail_all(connection);
  connection_changed(connection);
  pthread_mutex_unlock(&connection->lock);
}

void *receiver_run(void *argument) {
  heddle_connection *connection = argument;
  struct bytes input = {0};
  struct arena arena = {0};
  for (uint8_t *room; (room = bytes_reserve(&input, READ_BYTES));) {
    stream_start_read(connection->stream, room, READ_BYTES);
    size_t received = stream_finish_read(connection->stream);
    input.end += received;
    if (!received || !handle_all(connection, &input, &arena))
      break;
  }
  lose_connection(connection);
  bytes_free(&input);
  arena_free(&arena);
  return NULL;
}
