/* Listens at the daemon's addresses, and hands new connections to clients/session.h.
 *
 * Each address has an nng listener. nng cannot carry descriptors, so a local address also has a
 * *side socket*. A client connects to both, and sends the same random *ticket* on each, by which
 * the two connections are paired.
 *
 * A local address has a lock file too, since nng replaces whatever it finds at a path and would let
 * a second daemon take over. If these files are removed, as at a logout, a recall (see
 * proto/transport/address.h) has them made again. */
#pragma once

#include "daemon/common/problem.h"

#include <stdbool.h>
#include <sys/types.h>

/* Takes the locks, after any daemon that is starting there has finished doing so. Returns false if
 * one runs already. Exits on other failures. */
bool listen_claim(const char **taken_url);

void listen_start(void);
void listen_advance(void);

/* Removes the sockets and gives up the locks. It may be called again. */
void listen_stop(void);

/* Hands over the side connection on which that user sent that ticket, or returns -1. */
int listen_redeem(uid_t uid, const ProtobufCBinaryData *ticket);
