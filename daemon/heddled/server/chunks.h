/* Takes in buffers' bytes from remote clients, which cannot map the memfds. A client may store only
 * into a range that it has been granted for writing. run/host/ sends bytes the other way. */
#pragma once

#include "daemon/heddled/queue/command.h"

/* Returns NULL, or the rule that was broken. */
const char *chunks_store(struct session *session, const Hd__Store *message);

/* Gives the client a mapping of a new buffer, through which to store its first contents. */
const char *chunks_expect(struct session *session, uint64_t mapping_id, struct buffer *buffer);
