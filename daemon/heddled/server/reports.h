/* Requests that ask how things stand. Each shows the inspecting user's own things only. */
#pragma once

#include "daemon/heddled/clients/session.h"

/* False if it is no such request. */
bool report_request(struct session *session, const Hd__Request *request);

/* `deed` completes "only an administrator may". */
bool require_administrator(const struct session *session, const char *deed,
                           struct problem *problem);
