/* Keeps each allocation's record of its unset bytes, those that nothing has written, up to date
 * with the commands that succeed. The checker's search for uninitialized reads starts from that
 * record, so it must be kept for unchecked commands too.
 *
 * A copy carries unset bytes over to its target. Any other command is taken to set all that it may
 * write, unless its worker reports the exact bytes (see run/debug/checks.h). */
#pragma once

#include "daemon/heddled/queue/command.h"

/* Records the writes of a command that has just succeeded. */
void unset_track_writes(const struct command *command);
