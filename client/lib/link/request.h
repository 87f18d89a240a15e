/* Sending requests, and waiting for the answers to those that have one.
 *
 * Posting a request only frames it into the outbox. request_flush() writes the outbox, without the
 * lock. One thread writes at a time, and goes on until the outbox is empty, so whatever others post
 * meanwhile leaves with it, in the order of the ids.
 *
 * A request that has an answer is a call. The caller waits, and the receiver copies the reply with
 * the same id into the caller's arena:
 *
 *     Hd__Request request = REQUEST(JOB_GET, job_get, id);
 *     struct arena arena = {0};
 *     Hd__Reply *reply;
 *     TRY(request_call(connection, &request, HD__REPLY__BODY_JOB, &arena, &reply));
 */
#pragma once

#include "client/lib/link/connection.h"

/* An initialiser: REQUEST(JOB_GET, job_get, 7). */
#define REQUEST(CASE, field, value)                                                                \
  {                                                                                                \
    .base = PROTOBUF_C_MESSAGE_INIT(&hd__request__descriptor),                                     \
    .body_case = HD__REQUEST__BODY_##CASE, .field = (value)                                        \
  }

extern Hd__Empty empty_message;

/* Puts an expression, a place or the like in a request's field, unless it is too long to send. NULL
 * becomes "", and `what` names the text in the error. Needs no lock. */
heddle_status request_text(const char *text, const char *what, char **field);

/* Gives the request its id and puts it in the outbox. */
heddle_status request_post(heddle_connection *connection, Hd__Request *request);
/* Posts a Release of the handle, unless the connection is lost. */
void request_release(heddle_connection *connection, uint64_t id);

/* Sends the outbox, or leaves it to the thread that is sending. The lock is dropped meanwhile. A
 * failure shows as the loss of the connection. */
void request_flush(heddle_connection *connection);

/* request_flush(), then waits without the lock until the outbox holds at most `bytes`. */
void request_make_room(heddle_connection *connection, size_t bytes);

/* Writes all of `data`, or drops it once the stream has ended. Needs no lock. */
void request_send_all(struct stream *stream, struct bytes *data);

/* A call is begun and then waited for, for callers that need its id before the answer can come. */
heddle_status request_begin(heddle_connection *connection, Hd__Request *request,
                            struct arena *arena, struct call **begun);
heddle_status request_wait(heddle_connection *connection, struct call *call,
                           Hd__Reply__BodyCase expected, Hd__Reply **answer);

/* Sends a request and waits, without the lock, for a reply with the expected body, which is put in
 * `arena`. A failure in the reply becomes the call's, and leaves the arena empty. */
heddle_status request_call(heddle_connection *connection, Hd__Request *request,
                           Hd__Reply__BodyCase expected, struct arena *arena, Hd__Reply **reply);

/* request_call() for a reply with no body. */
heddle_status request_confirm(heddle_connection *connection, Hd__Request *request);

/* Waits until the daemon has handled all requests so far. */
heddle_status request_sync(heddle_connection *connection);

/* Hands a reply to the call that waits for it, if one does. */
void request_answer(heddle_connection *connection, const Hd__Reply *reply);
