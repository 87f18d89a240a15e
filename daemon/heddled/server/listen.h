/* The daemon's addresses. Each has an nng listener. A local one also has a side socket for
 * descriptors, and a lock file: nng replaces whatever it finds at a path, so the lock is what keeps
 * to one daemon. If those files are removed, as at a logout, a recall (see
 * proto/transport/address.h) has them made again. */
#pragma once

#include "daemon/common/problem.h"

#include <stdbool.h>
#include <sys/types.h>

/* Takes the locks, after any daemon that is starting there has finished doing so. False if one runs
 * already. Exits on other failures. */
bool listen_claim(const char **taken_url);

void listen_start(void);
void listen_advance(void);

/* Removes the sockets and gives up the locks. It may be called again. */
void listen_stop(void);

/* The side socket on which that user sent that ticket, or -1. */
int listen_redeem(uid_t uid, const ProtobufCBinaryData *ticket);
