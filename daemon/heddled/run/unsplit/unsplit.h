/* The runner for commands that go to one worker as one operation: copies, fills, prefetches, and
 * launches that are not cut into batches. Nearly every launch takes this path, so it allocates
 * nothing of its own.
 *
 * These commands are pipelined. When one is granted a turn, the short commands behind it join that
 * turn if they are ready, and all are sent together. Each is then in flight: the scheduler passes
 * on to the next command, and the operation's callback ends this one. If the worker dies before the
 * command has changed anything, it goes back to waiting and is sent to a new worker. */
#pragma once

#include "daemon/heddled/queue/runner.h"

extern const struct runner unsplit_runner;
