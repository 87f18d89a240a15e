/* Buffers of a remote connection. Their pages are a private copy, current only where the daemon has
 * just granted a range: it sends the bytes before a map completes or a read has its turn, and the
 * library sends back what the host may have written before it gives the range up.
 *
 * Sending drops the lock, and waits for the network. Offsets are within the allocation. */
#pragma once

#include "client/lib/memory/buffer.h"

/* The range that a map, unmap, read, write or visit of a remote connection concerns. Its event owns
 * it. */
struct passage {
  heddle_buffer *root;
  uint64_t offset;
  uint64_t bytes;
  uint64_t mapping; /* for a map */
  bool returns;     /* the range goes to the daemon at the command's turn */
};

/* Gives NULL for a local connection. */
heddle_status passage_create(struct passage wanted, struct passage **made);

/* These take NULL. */
void passage_free(struct passage *passage);
void passage_complete(struct passage *passage, heddle_status status);
void passage_take_turn(const struct passage *passage, uint64_t event);

/* Sends a new buffer's contents through the mapping that came with it, and releases that. */
heddle_status mirror_fill(heddle_connection *connection, uint64_t mapping, const uint8_t *data,
                          uint64_t bytes);

/* Whether nothing that is under way can still change what the host has mapped. */
bool mirror_settled(const heddle_connection *connection);
heddle_status mirror_return(const heddle_buffer *root, struct mapping mapping);

/* False if the chunk is not within the passage, which may be NULL. */
bool mirror_receive(const struct passage *passage, const Hd__Chunk *chunk);
