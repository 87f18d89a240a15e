/* Handles the requests that ask how things stand: jobs, kept buffers, the cache, the trace and the
 * daemon itself. Each shows only the asking user's own things, except that an administrator may
 * list everyone's jobs. Clearing the cache is here too. */
#pragma once

#include "daemon/heddled/clients/session.h"

/* Answers the request, or returns false if it is not one of these. */
bool report_request(struct session *session, const Hd__Request *request);

/* Returns false, with the problem set, unless the client is an administrator. `deed` completes
 * "only an administrator may". */
bool require_administrator(const struct session *session, const char *deed,
                           struct problem *problem);
