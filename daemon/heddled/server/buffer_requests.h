/* Requests that bring buffers into a connection, or keep them beyond it. */
#pragma once

#include "daemon/heddled/clients/session.h"

/* Gives NULL, or the rule that the request breaks. */
const char *buffer_request_create(struct session *session, uint64_t id,
                                  const Hd__CreateBuffer *message);

/* Answers a request to keep, open or remove a kept buffer, or to open a job's. */
void buffer_request_shared(struct session *session, const Hd__Request *request);
