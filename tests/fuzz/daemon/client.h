/* The one client of the embedded daemon, on real sockets. */
#pragma once

#include "proto/heddle.pb-c.h"

#include <stdbool.h>

/* Returns once the daemon has welcomed it. */
void client_connect(const char *url);
void client_disconnect(void);

/* Gives the request a rising id if it has none, and sends the memfd that it needs. */
void client_send(Hd__Request *request);

/* Takes the replies that have come, which must be well-formed. False if there were none. */
bool client_receive(void);
