/* Ending a worker whose kernel will not stop, without losing what that kernel cannot write.
 *
 * Only the end of its process stops a running kernel. But the worker may hold the only copy of
 * other data, and other commands may be in flight around the kernel. So it goes in three
 * operations:
 *  1. `halt`: a second thread of the worker takes over, and reports the operations that have ended.
 *  2. `save`: it copies to the host the bytes that only it holds, beside the running kernel.
 *  3. `quit`: it reports which of the remaining operations have begun, and exits.
 * Only those operations' outputs are damaged. A worker that stops answering is killed. */
#pragma once

#include "daemon/heddled/devices/worker.h"

/* Whether the worker has the only copy of bytes that its operation under way cannot write. */
bool rescue_has_data(const struct worker *worker);

/* Asks the worker, every so often, to report the operations that have ended without waiting for the
 * rest. Call it in each pass. False once the worker has stopped answering. */
bool rescue_poll(struct worker *worker);

/* Kills the worker at once if that loses nothing. `reason` is as for worker_kill(). */
void rescue_start(struct worker *worker, const char *reason);

/* Takes a `halted` or a `saved`. False if it was not expected. */
bool rescue_take(struct worker *worker, const Hd__FromWorker *message);

/* Once a pass, for a worker that is being rescued. */
void rescue_advance(struct worker *worker);

/* The worker has died. Does nothing unless it was being rescued. */
void rescue_end(struct worker *worker);
