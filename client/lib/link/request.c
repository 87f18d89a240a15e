#include "client/lib/link/request.h"

#include "client/lib/link/remote.h"
#include "proto/transport/stream.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

struct call {
  uint64_t id;
  struct arena *arena;
  Hd__Reply *reply;
  bool answered;
  struct call *prev, *next;
};

Hd__Empty empty_message = HD__EMPTY__INIT;

heddle_status request_text(const char *text, const char *what, char **field) {
  if (text && strnlen(text, MAX_EXPRESSION_BYTES + 1) > MAX_EXPRESSION_BYTES)
    return fail(HEDDLE_LIMIT, "the %s is longer than %d bytes", what, MAX_EXPRESSION_BYTES);
  *field = (char *)(text ? text : "");
  return HEDDLE_OK;
}

heddle_status request_post(heddle_connection *connection, Hd__Request *request) {
  TRY(connection_alive(connection));
  request->id = connection->last_id + 1;
  if (!frame_append(&connection->outbox, &request->base))
    return fail_no_memory();
  connection->last_id++;
  return HEDDLE_OK;
}

void request_release(heddle_connection *connection, uint64_t id) {
  Hd__Request request = REQUEST(RELEASE, release, id);
  if (!connection->lost)
    request_post(connection, &request);
}

void request_send_all(struct stream *stream, struct bytes *data) {
  while (bytes_length(data)) {
    stream_start_write(stream, bytes_front(data), bytes_length(data));
    size_t sent = stream_finish_write(stream);
    bytes_consume(data, sent ? sent : bytes_length(data));
  }
}

static void take_from_outbox(heddle_connection *connection) {
  if (!connection->remote) {
    bytes_swap(&connection->outbox, &connection->sending);
    return;
  }
  if (!tls_seal(connection->remote->tls, &connection->outbox, &connection->sending)) {
    bytes_free(&connection->outbox);
    connection_abort(connection);
  }
  pthread_cond_broadcast(&connection->drained);
}

void request_flush(heddle_connection *connection) {
  if (connection->sender_active || !bytes_length(&connection->outbox))
    return;
  connection->sender_active = true;
  while (bytes_length(&connection->outbox)) {
    take_from_outbox(connection);
    connection->last_sent_id = connection->last_id;
    pthread_mutex_unlock(&connection->lock);
    request_send_all(connection->stream, &connection->sending);
    pthread_mutex_lock(&connection->lock);
  }
  connection->sender_active = false;
}

void request_make_room(heddle_connection *connection, size_t bytes) {
  request_flush(connection);
  while (bytes_length(&connection->outbox) > bytes)
    pthread_cond_wait(&connection->drained, &connection->lock);
}

heddle_status request_begin(heddle_connection *connection, Hd__Request *request,
                            struct arena *arena, struct call **begun) {
  TRY(connection_may_wait(connection));
  struct call *call = malloc(sizeof *call);
  heddle_status status = call ? request_post(connection, request) : fail_no_memory();
  if (status) {
    free(call);
    return status;
  }
  *call = (struct call){.id = request->id, .arena = arena};
  DL_APPEND(connection->calls, call);
  *begun = call;
  return HEDDLE_OK;
}

heddle_status request_wait(heddle_connection *connection, struct call *call,
                           Hd__Reply__BodyCase expected, Hd__Reply **answer) {
  request_flush(connection);
  for (bool in_time = true; in_time && !call->answered && !connection->lost;)
    in_time = connection_wait(connection, connection->connect_by);
  bool answered = call->answered;
  Hd__Reply *reply = call->reply;
  DL_DELETE(connection->calls, call);
  free(call);

  if (!answered && !connection->lost)
    return connection_timed_out(connection);
  if (!answered)
    return fail(HEDDLE_DISCONNECTED, "%s", connection->lost);
  if (!reply)
    return fail_no_memory();
  heddle_status status = (heddle_status)reply->status;
  if (status)
    return fail(status, "%s", reply->message);
  if (reply->body_case != expected)
    return fail(HEDDLE_UNSUPPORTED, "the daemon gave an answer of the wrong kind");
  *answer = reply;
  return HEDDLE_OK;
}

heddle_status request_call(heddle_connection *connection, Hd__Request *request,
                           Hd__Reply__BodyCase expected, struct arena *arena, Hd__Reply **reply) {
  struct call *call;
  TRY(request_begin(connection, request, arena, &call));
  heddle_status status = request_wait(connection, call, expected, reply);
  if (status)
    arena_free(arena);
  return status;
}

heddle_status request_confirm(heddle_connection *connection, Hd__Request *request) {
  struct arena arena = {0};
  Hd__Reply *reply;
  heddle_status status =
      request_call(connection, request, HD__REPLY__BODY__NOT_SET, &arena, &reply);
  arena_free(&arena);
  return status;
}

heddle_status request_sync(heddle_connection *connection) {
  Hd__Request request = REQUEST(PING, ping, &empty_message);
  return request_confirm(connection, &request);
}

void request_answer(heddle_connection *connection, const Hd__Reply *reply) {
  struct call *call;
  DL_SEARCH_SCALAR(connection->calls, call, id, reply->id);
  if (!call || call->answered)
    return;
  call->reply = arena_clone(call->arena, &reply->base);
  call->answered = true;
}
