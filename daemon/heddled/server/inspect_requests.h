/* The `inspect` request. */
#pragma once

#include "daemon/heddled/clients/session.h"

/* Answers it, now or later. */
void inspect_request(struct session *session, uint64_t id, const Hd__Inspect *request);
