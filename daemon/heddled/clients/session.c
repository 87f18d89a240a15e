#include "daemon/heddled/clients/session.h"

#include "daemon/heddled/clients/headroom.h"
#include "daemon/heddled/clients/remote.h"
#include "daemon/heddled/clients/trace.h"
#include "daemon/heddled/clients/user.h"
#include "daemon/heddled/loop/log.h"
#include "proto/base/alloc.h"
#include "proto/transport/descriptors.h"

#include <inttypes.h>
#include <stdlib.h>
#include <utlist.h>

enum { READ_BYTES = 32 * 1024, CONGESTED_BYTES = 1 << 20 };

/* A local client may not hear what is said just before a hang-up. So this many connections past a
 * user's limit, or the daemon's descriptors, are kept, to have their hellos answered with the
 * reason. */
enum { EXCESS_CONNECTIONS = 16 };

/* How long a daemon that is shutting down waits for a client that may be about to fetch results. */
#define FETCH_GRACE (3 * SECOND)

static const struct session_handlers *handlers;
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
  free(session->announced_jobs);
  free(session);
}

struct session *sessions_first(void) {
  return sessions;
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
  remote_free(session->remote);
  session->remote = NULL;

  if (session->user) {
    open_count--;
    session->user->clients--;
    handlers->closed(session);
  }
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

struct pending_call *session_begin_call(struct session *session, uint64_t id) {
  struct pending_call *call = xalloc(1, sizeof *call);
  *call = (struct pending_call){session_retain(session), id};
  session->pending_calls++;
  return call;
}

void session_end_call(struct pending_call *call) {
  call->session->pending_calls--;
  session_drop(call->session);
  free(call);
}

void session_expect_fetch(struct session *session) {
  session->may_fetch_until = loop_now + FETCH_GRACE;
}

void session_notify(struct session *session, enum notice kind, const char *text) {
  if (session->takes_notices[kind])
    session_send(session, &(Hd__Reply)REPLY(0, NOTICE, notice, (char *)text));
}

void session_reject(struct session *session, const char *reason) {
  session_refuse(session, HD__STATUS__DISCONNECTED, reason);
}

void session_refuse(struct session *session, Hd__Status status, const char *reason) {
  if (session->closed || session->rejected)
    return;
  if (session->user)
    log_line("closing a connection of user %u: %s", session->user->uid, reason);
  else
    remote_log_refusal(session->remote, reason);
  Hd__Reply reply = HD__REPLY__INIT;
  reply.status = status;
  reply.message = (char *)reason;
  must_succeed(frame_append(&session->outbox, &reply.base));
  session->rejected = true;
  mark_dirty(session);
  loop_again();
}

/* Where the stream's bytes go. */
static struct bytes *arrivals(struct session *session) {
  return session->remote ? tls_incoming(session->remote->tls) : &session->inbox;
}

static size_t read_size(const struct session *session) {
  return session->remote && session->welcomed ? MAX_CHUNK_BYTES : READ_BYTES;
}

static void start_read(struct session *session) {
  size_t size = read_size(session);
  stream_start_read(session->stream, must(bytes_reserve(arrivals(session), size)), size);
}

static void start_write(struct session *session) {
  stream_start_write(session->stream, bytes_front(&session->sending),
                     bytes_length(&session->sending));
}

static struct task *poll_session(void) {
  struct session *session = polled;
  if (!session)
    return NULL;
  size_t size = read_size(session);
  session->polled_bytes =
      stream_try_read(session->stream, must(bytes_reserve(arrivals(session), size)), size);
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

void sessions_init(const struct session_handlers *given) {
  static const struct poller poller = {poll_session, stop_polling};
  handlers = given;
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
  arrivals(session)->end += received;
  if (session->remote) {
    remote_decrypt(session->remote);
    mark_dirty(session);
  }
  while (!session->rejected) {
    void *request;
    enum frame_result result =
        !session->user && frame_size(&session->inbox) > MAX_UNAUTHENTICATED_BYTES
            ? FRAME_TOO_LARGE
            : frame_take(&session->inbox, &hd__request__descriptor, &arena, &request);
    if (result == FRAME_INCOMPLETE)
      break;
    const char *wrong =
        result == FRAME_TOO_LARGE ? "a request is too large" : "a request is malformed";
    if (result == FRAME_OK)
      wrong = handlers->request(session, request);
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
  else if (bytes_length(&session->outbox) || session->remote)
    mark_dirty(session);
}

static void send_more(struct session *session) {
  struct bytes *sending = &session->sending;
  if (!session->remote)
    bytes_swap(sending, &session->outbox);
  else if (!tls_seal(session->remote->tls, &session->outbox, sending))
    session_reject(session, "TLS has failed");
  if (!bytes_length(sending))
    return;
  bytes_consume(sending,
                stream_try_write(session->stream, bytes_front(sending), bytes_length(sending)));
  if (bytes_length(sending)) {
    start_write(session);
  } else if (bytes_length(&session->outbox)) {
    mark_dirty(session);
    loop_again();
  }
}

/* A rejected session is closed here, so it is told only as much as its socket takes at once. */
void sessions_flush(void) {
  struct session *session;
  struct session *next;
  DL_FOREACH_SAFE2 (dirty_sessions, session, next, dirty_next) {
    mark_clean(session);
    if (!bytes_length(&session->sending))
      send_more(session);
    if (session->rejected)
      session_close(session);
  }
}

static void refuse_excess(const struct session *session, struct problem *problem) {
  problem_set(problem, HD__STATUS__LIMIT,
              "you have all the %" PRIu64 " connections that the daemon allows you; end one of the "
              "programs that use it, or ask its administrator to raise `connections`",
              user_limits(session->user)->connections);
}

static void assign(struct session *session, uid_t uid) {
  struct user *user = session->user = user_get(uid);
  uint64_t limit = user_limits(user)->connections;
  session_expect_fetch(session);
  session->excess = ++user->clients > limit;
  if (++open_count > MAX_CONNECTIONS)
    session_reject(session, "the daemon has too many connections");
  else if (user->clients > limit + EXCESS_CONNECTIONS)
    session_refuse(session, HD__STATUS__LIMIT, "the user has too many connections");
}

bool session_admit(struct session *session, uint64_t id, const char *token) {
  if (session->remote && remote_admit(session->remote, token))
    assign(session, session->remote->token.uid);
  else if (session->remote)
    session_refuse(session, HD__STATUS__DENIED, "the token is unknown, or has been revoked");
  if (session->rejected)
    return false;
  struct problem problem = {0};
  if (session->starved) {
    AUTO_FREE char *refusal = headroom_refusal();
    problem_set(&problem, HD__STATUS__LIMIT, "%s", refusal);
  } else if (session->excess && session->user->clients > user_limits(session->user)->connections) {
    refuse_excess(session, &problem);
  }
  session->welcomed = !problem.status;
  if (!session->welcomed)
    session_answer(session, id, &problem);
  return session->welcomed;
}

/* Connections that never say hello must not use up the last descriptors, so each starved one closes
 * the one that came EXCESS_CONNECTIONS before it. */
static void displace_starved(struct session *session) {
  static struct session *starved[EXCESS_CONNECTIONS];
  static size_t count;
  struct session **oldest = &starved[count++ % EXCESS_CONNECTIONS];
  if (*oldest) {
    AUTO_FREE char *refusal = headroom_refusal();
    session_refuse(*oldest, HD__STATUS__LIMIT, refusal);
    session_drop(*oldest);
  }
  *oldest = session_retain(session);
}

bool session_accept(struct listener *listener, bool remote) {
  struct session *session = xalloc(1, sizeof *session);
  session->read.run = on_read;
  session->written.run = on_written;
  uid_t uid = (uid_t)-1;
  int error = listener_finish_accept(listener, (struct stream_callback){loop_post, &session->read},
                                     (struct stream_callback){loop_post, &session->written},
                                     &session->stream);
  if (error || (!remote && stream_peer_uid(session->stream, &uid))) {
    stream_free(session->stream);
    free(session);
    return false;
  }
  session->references = 1;
  session->side_socket = -1;
  DL_APPEND(sessions, session);
  if (remote)
    session->remote = remote_create(session);
  else
    assign(session, uid);
  session->starved = headroom_is_low();
  if (session->starved)
    displace_starved(session);
  if (!session->rejected)
    start_read(session);
  return true;
}
