/* Handles the requests that give a connection a buffer, or keep one beyond it. A local client makes
 * the memfd itself, and descriptors travel either way over its side socket. For a remote client the
 * daemon makes the memfd.
 *
 * Creating a buffer has no answer. One that passes a limit still gets its handle, and the refusal
 * is reported when the client confirms or uses it. */
#pragma once

#include "daemon/heddled/clients/session.h"

/* Returns NULL, or the rule that the request breaks. */
const char *buffer_request_create(struct session *session, uint64_t id,
                                  const Hd__CreateBuffer *message);

/* Answers a request to keep, open or remove a kept buffer, or to open a job's. */
void buffer_request_shared(struct session *session, const Hd__Request *request);
