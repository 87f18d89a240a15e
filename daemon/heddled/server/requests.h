/* Dispatches each request of a connection to the code that handles it, and releases all that the
 * connection holds when it closes.
 *
 * The first request must be a hello, and ids must rise. A request that no correct client would send
 * ends the connection. Any other failure is answered with a status and a message, and so is a
 * request that this daemon does not know. */
#pragma once

#include "daemon/heddled/clients/session.h"

extern const struct session_handlers request_handlers;
