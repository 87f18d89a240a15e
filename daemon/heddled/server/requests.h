/* What the daemon does for each request. */
#pragma once

#include "daemon/heddled/clients/session.h"

/* Gives NULL, or the rule of the protocol that the request breaks. */
const char *request_handle(struct session *session, const Hd__Request *request);
