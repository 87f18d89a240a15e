/* The runner for commands that need no device: maps, unmaps and markers. Each waits until it is the
 * oldest of its queue.
 *
 * A map brings its range to the host's copy of the buffer. A local client has that memory mapped,
 * and a remote one is sent the bytes in chunks. A map with a `mapping` then ends, and the client
 * may use the range until its unmap. One without is how the library reads and writes buffers: it
 * holds the queue while the client copies, and ends at the client's signal. */
#pragma once

#include "daemon/heddled/queue/runner.h"

extern const struct runner host_runner;
