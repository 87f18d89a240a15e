/* Buffers' bytes to and from remote clients, which cannot map the memfds. A client is sent only the
 * range of a map whose turn has come, and may store only into one that it holds for writing. */
#pragma once

#include "daemon/heddled/queue/command.h"

/* Gives NULL, or the rule that was broken. */
const char *chunks_store(struct session *session, const Hd__Store *message);

/* Gives the client a mapping of a new buffer, through which to store its first contents. */
const char *chunks_expect(struct session *session, uint64_t mapping_id, struct buffer *buffer);
