#include "daemon/server/session.h"

#include "daemon/base/alloc.h"
#include "daemon/loop/log.h"
#include "daemon/scheduler/command.h"
#include "daemon/server/handles.h"
#include "daemon/server/requests.h"
#include "daemon/server/user.h"
#include "proto/descriptors.h"

#include <utlist.h>

enum { READ_BYTES = 32 * 1024, CONGESTED_BYTES = 1 << 20 };

static struct session *sessions;
static struct session *dirty_sessions;
static size_t open_count;

/* The session that spoke last has no read under way: the loop asks it while awake. */
static struct session *polled;

struct session *session_retain(struct session *session) {
  session->references++;
  return session;
}

void session_drop(struct session *session) {
  if (--session->references)
    return;
  trace_drop(session->trace);
  free(session);
}

size_t session_count(void) {
  return open_count;
}

static void mark_dirty(struct session *session) {
  if (!session->dirty)
    DL_APPEND2(dirty_sessions, session, dirty_prev, dirty_next);
  session->dirty = true;
}

static void mark_clean(struct session *session) {
  if (session->dirty)
    DL_DELETE2(dirty_sessions, session, dirty_prev, dirty_next);
  session->dirty = false;
}

static void session_close(struct session *session) {
  session->closed = true;
  polled = polled == session ? NULL : polled;
  stream_free(session->stream);
  loop_unpost(&session->read);
  loop_unpost(&session->written);
  descriptor_close(&session->side_socket);
  bytes_free(&session->inbox);
  bytes_free(&session->outbox);
  bytes_free(&session->sending);
  mark_clean(session);
  DL_DELETE(sessions, session);
  open_count--;
  session->user->clients--;

  commands_abandon(session);
  handles_release_all(session);
  owner_drop(session->owner);
  session->owner = NULL;
  session_drop(session);
  loop_again();
}

void sessions_close_all(void) {
  struct session *session;
  struct session *next;
  DL_FOREACH_SAFE (sessions, session, next)
    session_close(session);
}

static size_t unread_bytes(const struct session *session) {
  return bytes_length(&session->outbox) + bytes_length(&session->sending);
}

bool session_congested(const struct session *session) {
  return unread_bytes(session) > CONGESTED_BYTES;
}

void session_send(struct session *session, const Hd__Reply *reply) {
  if (session->closed || session->rejected)
    return;
  if (unread_bytes(session) > MAX_UNREAD_BYTES)
    session_reject(session, "too many replies are unread");
  else if (!frame_append(&session->outbox, &reply->base))
    session_reject(session, "a reply is too large");
  mark_dirty(session);
}

void session_answer(struct session *session, uint64_t id, struct problem *problem) {
  Hd__Reply reply = HD__REPLY__INIT;
  reply.id = id;
  reply.status = problem->status;
  if (problem->status)
    reply.message = problem->message;
  session_send(session, &reply);
  problem_clear(problem);
}

void session_reject(struct session *session, const char *reason) {
  if (session->closed || session->rejected)
    return;
  log_line("closing a connection of user %u: %s", session->user->uid, reason);
  Hd__Reply reply = HD__REPLY__INIT;
  reply.status = HD__STATUS__DISCONNECTED;
  reply.message = (char *)reason;
  must_succeed(frame_append(&session->outbox, &reply.base));
  session->rejected = true;
  mark_dirty(session);
}

static void start_read(struct session *session) {
  stream_start_read(session->stream, must(bytes_reserve(&session->inbox, READ_BYTES)), READ_BYTES);
}

static void start_write(struct session *session) {
  stream_start_write(session->stream, bytes_front(&session->sending),
                     bytes_length(&session->sending));
}

static struct task *poll_session(void) {
  struct session *session = polled;
  if (!session)
    return NULL;
  session->polled_bytes = stream_try_read(
      session->stream, must(bytes_reserve(&session->inbox, READ_BYTES)), READ_BYTES);
  if (!session->polled_bytes)
    return NULL;
  polled = NULL;
  return &session->read;
}

static void stop_polling(void) {
  if (polled)
    start_read(polled);
  polled = NULL;
}

void sessions_init(void) {
  static const struct poller poller = {poll_session, stop_polling};
  loop_set_poller(&poller);
}

static void on_read(struct task *task) {
  static struct arena arena;
  struct session *session = CONTAINER_OF(task, struct session, read);
  size_t received =
      session->polled_bytes ? session->polled_bytes : stream_finish_read(session->stream);
  session->polled_bytes = 0;
  if (!received) {
    session_close(session);
    return;
  }
  session->inbox.end += received;
  while (!session->rejected) {
    void *request;
    enum frame_result result =
        frame_take(&session->inbox, &hd__request__descriptor, &arena, &request);
    if (result == FRAME_INCOMPLETE)
      break;
    const char *wrong =
        result == FRAME_TOO_LARGE ? "a request is too large" : "a request is malformed";
    if (result == FRAME_OK)
      wrong = request_handle(session, request);
    if (wrong)
      session_reject(session, wrong);
  }
  arena_reset(&arena);
  stop_polling();
  polled = session->rejected ? NULL : session;
}

/* If the client has gone, the read says so, after all that it sent has been handled. */
static void on_written(struct task *task) {
  struct session *session = CONTAINER_OF(task, struct session, written);
  size_t sent = stream_finish_write(session->stream);
  bytes_consume(&session->sending, sent ? sent : bytes_length(&session->sending));
  if (bytes_length(&session->sending))
    start_write(session);
  else if (bytes_length(&session->outbox))
    mark_dirty(session);
}

/* A farewell gets only the room that the socket has at once. */
void sessions_flush(void) {
  struct session *session;
  struct session *next;
  DL_FOREACH_SAFE2 (dirty_sessions, session, next, dirty_next) {
    mark_clean(session);
    if (!bytes_length(&session->sending) && bytes_length(&session->outbox)) {
      struct bytes *outbox = &session->outbox;
      bytes_consume(outbox,
                    stream_try_write(session->stream, bytes_front(outbox), bytes_length(outbox)));
      bytes_swap(&session->sending, outbox);
      if (bytes_length(&session->sending))
        start_write(session);
    }
    if (session->rejected)
      session_close(session);
  }
}

bool session_accept(struct listener *listener) {
  struct session *session = xalloc(1, sizeof *session);
  session->read.run = on_read;
  session->written.run = on_written;
  uid_t uid;
  int error = listener_finish_accept(listener, (struct stream_callback){loop_post, &session->read},
                                     (struct stream_callback){loop_post, &session->written},
                                     &session->stream);
  if (error || stream_peer_uid(session->stream, &uid)) {
    stream_free(session->stream);
    free(session);
    return false;
  }
  session->references = 1;
  session->side_socket = -1;
  session->user = user_get(uid);
  session->user->clients++;
  session->owner = owner_create(session->user);
  DL_APPEND(sessions, session);
  if (++open_count > MAX_CONNECTIONS)
    session_reject(session, "the daemon has too many connections");
  else
    start_read(session);
  return true;
}
