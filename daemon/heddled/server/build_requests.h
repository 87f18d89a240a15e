/* Requests for programs, which are answered when their builds are over. */
#pragma once

#include "daemon/heddled/clients/session.h"

void build_request(struct session *session, uint64_t id, const Hd__Build *message);
void build_request_kernel(struct session *session, uint64_t id, const Hd__KernelQuery *message);
void build_requests_advance(void);
