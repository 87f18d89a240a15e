/* Handles the requests to build a program, and to describe one of its kernels on a given device.
 * Either may need a build, so each waits in a list that is checked once a pass. The answer to a
 * build also carries the program's stored tuning results. */
#pragma once

#include "daemon/heddled/clients/session.h"

void build_request(struct session *session, uint64_t id, const Hd__Build *message);
void build_request_kernel(struct session *session, uint64_t id, const Hd__KernelQuery *message);
void build_requests_advance(void);
