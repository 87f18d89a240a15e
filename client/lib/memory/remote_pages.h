/* Buffers of a remote connection. A local client shares a buffer's pages with the daemon. A remote
 * one has private pages, which are current only where the daemon has just granted it a range. The
 * daemon sends those bytes in Chunks before a map completes or a read is granted, and the library
 * sends back in Stores whatever the host may have written, before it gives the range up.
 *
 * Sending drops the connection's lock, and waits for the network. Offsets are within the
 * allocation, not within a slice. */
#pragma once

#include "client/lib/link/event.h"
#include "client/lib/memory/buffer.h"

/* The range that a map, unmap, read, write or visit of a remote connection concerns. */
struct remote_range {
  struct host_work work; /* keeps the range's pages in step with the daemon's */
  heddle_buffer *root;
  uint64_t offset;
  uint64_t bytes;
  uint64_t mapping; /* for a map */
  bool sends_back;  /* the range goes to the daemon when that grants it to the command */
};

/* Makes the work for such a command, or gives NULL on a local connection, which needs none. */
heddle_status remote_range_create(struct remote_range wanted, struct host_work **made);

/* For work, or NULL, that never got to an event. */
void remote_range_free(struct host_work *work);

/* Sends a new buffer's contents through the mapping that came with it, and releases that. */
heddle_status remote_pages_fill(heddle_connection *connection, uint64_t mapping,
                                const uint8_t *data, uint64_t bytes);

/* Whether nothing that is under way can still change what the host has mapped. */
bool remote_pages_settled(const heddle_connection *connection);

/* Sends the bytes of a mapping that the host holds for writing. */
heddle_status remote_pages_send(const heddle_buffer *root, struct mapping mapping);
