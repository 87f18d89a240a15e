/* Reaching a daemon on another machine. The connection runs TLS over its stream, and sends the
 * user's token only once the daemon's certificate has been verified.
 *
 * The daemon reports times on its own monotonic clock, which has nothing to do with this machine's.
 * The connection measures the offset when it opens, and corrects it with the commands that
 * complete. */
#pragma once

#include "client/lib/link/connection.h"
#include "proto/transport/tls.h"

struct remote {
  struct tls *tls; /* guarded by the connection's lock; only the receiver uses its incoming queue */
  char *token;
  char *ca_file;
  int64_t clock_offset; /* from the daemon's clock to ours */
};

/* Gives the connection its `remote` and a stream to a daemon whose certificate has been verified.
 * Signals must be blocked, since nng may start threads. */
heddle_status remote_dial(heddle_connection *connection, const heddle_connect_options *options);
void remote_free(struct remote *remote);

heddle_status remote_compare_clocks(heddle_connection *connection);

/* Corrects the offset, for drift too, by a command that was sent at `posted_ns`: the daemon cannot
 * have queued it before that, nor ended it after now. */
void remote_adjust_clock(struct remote *remote, uint64_t posted_ns,
                         const Hd__Completion *completion);

/* A time of the daemon's on this machine's clock. Zero stays zero. */
uint64_t remote_time(const heddle_connection *connection, uint64_t daemon_ns);
