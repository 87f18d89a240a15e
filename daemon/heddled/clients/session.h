/* One client's connection: accepting it, cutting its bytes into requests, and sending replies.
 *
 * This module does not know what requests mean. It passes each to the `session_handlers`, which the
 * server provides. Replies gather in an outbox and are written at the end of the pass, so any layer
 * may send one at any time. A remote client's bytes also go through TLS (remote.h).
 *
 * A client that breaks the protocol loses its connection, and nothing else is affected. Commands
 * and pending calls hold references to the struct, so it may outlive the connection. Sending to it
 * then does nothing. */
#pragma once

#include "daemon/common/problem.h"
#include "daemon/heddled/loop/loop.h"
#include "proto/transport/frame.h"
#include "proto/transport/stream.h"

enum {
  MAX_CONNECTIONS = 4096,
  MAX_UNREAD_BYTES = 128 << 20,
};

/* Initialises a reply with a body, as in REPLY(id, JOB, job, &job). */
#define REPLY(request, CASE, field, value)                                                         \
  {                                                                                                \
    .base = PROTOBUF_C_MESSAGE_INIT(&hd__reply__descriptor), .id = (request),                      \
    .message = (char *)protobuf_c_empty_string, .body_case = HD__REPLY__BODY_##CASE,               \
    .field = (value)                                                                               \
  }

enum notice { NOTICE_GENERAL, NOTICE_BUILD, NOTICE_INSTRUMENTED_BUILD, NOTICE_KINDS };

struct session {
  size_t references;
  bool closed;
  struct user *user;     /* NULL until a remote client has shown its token */
  struct trace *trace;   /* NULL unless the client asked for one */
  struct remote *remote; /* NULL for a local client */
  int side_socket;       /* a local client's, once it has said hello; else -1 */
  bool excess;           /* its user had all the connections allowed when it came */
  bool starved;          /* the daemon was short of descriptors when it came */
  bool welcomed;
  bool takes_notices[NOTICE_KINDS];
  uint64_t may_fetch_until; /* see session_expect_fetch() */

  /* What the higher layers hold for the client. The `closed` handler releases it. */
  uint64_t last_id;
  struct owner *owner;
  struct handle *handles;
  struct command *events;
  struct job *tethered_jobs;
  struct waiter *waiters;
  size_t pending_commands;
  size_t pending_calls;
  size_t pending_inspections;
  uint64_t inspected_job; /* that the latest of those is for */

  uint64_t *announced_jobs; /* the stopped jobs that it has been told it waits for */
  size_t announced_job_count;

  /* The stream, and the bytes on their way through it. */
  struct stream *stream;
  struct task read;
  struct task written;
  size_t polled_bytes; /* that have arrived without a read under way */
  struct bytes inbox;
  struct bytes outbox;
  struct bytes sending;
  bool rejected; /* it is to be closed, once it has been told why */
  bool dirty;
  struct session *prev, *next;             /* among the open ones */
  struct session *dirty_prev, *dirty_next; /* among those with something to send */
};

struct session_handlers {
  /* Acts on a request, which lasts for the call. Returns NULL, or the rule of the protocol that the
   * request breaks, which ends the connection. */
  const char *(*request)(struct session *session, const Hd__Request *request);
  /* Called once, when a connection that has a user closes. */
  void (*closed)(struct session *session);
};

void sessions_init(const struct session_handlers *given);

/* Takes the connection that has just come in. Returns false if accepting failed. */
bool session_accept(struct listener *listener, bool remote);

/* Settles whose connection it is, at its hello. Returns false, with the client told why, if it may
 * not stay. */
bool session_admit(struct session *session, uint64_t id, const char *token);

struct session *session_retain(struct session *session);
void session_drop(struct session *session);

/* Queues a reply, which goes out at the end of the pass. Does nothing once the connection is
 * closed. */
void session_send(struct session *session, const Hd__Reply *reply);

/* Sends a reply that has only the problem's status and message, and clears the problem. An empty
 * problem means success. */
void session_answer(struct session *session, uint64_t id, struct problem *problem);

/* A request whose answer comes in a later pass. It keeps the session from being freed, and counts
 * among its `pending_calls`, until session_end_call() frees it. */
struct pending_call {
  struct session *session;
  uint64_t id;
};

struct pending_call *session_begin_call(struct session *session, uint64_t id);
void session_end_call(struct pending_call *call);

/* Notes that the client may fetch results in a moment, for which a daemon that is shutting down
 * waits. Call it even if the daemon is not: the signal may come between an end and the fetch. */
void session_expect_fetch(struct session *session);

/* Sends a sentence for the user, if the client asked for notices of that kind. */
void session_notify(struct session *session, enum notice kind, const char *text);

/* Closes the connection at the end of the pass, and says why. */
void session_reject(struct session *session, const char *reason);
void session_refuse(struct session *session, Hd__Status status, const char *reason);

/* Whether the client is far behind in reading, so that bulk data for it should wait. */
bool session_congested(const struct session *session);

struct session *sessions_first(void);
void sessions_flush(void);
void sessions_close_all(void);
size_t session_count(void);
