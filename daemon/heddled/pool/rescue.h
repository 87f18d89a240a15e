/* A *rescue* ends a worker whose kernel will not stop, without losing data that the kernel cannot
 * have written.
 *
 * Only the end of its process stops a running kernel. But the worker may hold the only copy of
 * other data, and other commands may be in flight around the kernel. So it is sent three orders:
 *
 *     halt   A second thread of the worker takes over, and reports the operations that have ended.
 *     save   It copies to the host the bytes that only it holds, beside the running kernel.
 *     quit   It reports which of the remaining operations have begun, and exits.
 *
 * Only the outputs of those operations are damaged. A worker that stops answering is killed. */
#pragma once

#include "daemon/heddled/devices/worker.h"

/* Whether the worker has the only copy of bytes that its operation under way cannot write. */
bool rescue_has_data(const struct worker *worker);

/* Asks the worker, every so often, to report the operations that have ended without waiting for the
 * rest. Call it in each pass. Returns false once the worker has stopped answering. */
bool rescue_poll(struct worker *worker);

/* Kills the worker at once if that loses nothing. `reason` is as for worker_kill(). */
void rescue_start(struct worker *worker, const char *reason);

/* Takes a `halted` or a `saved`. Returns false if it was not expected. */
bool rescue_take(struct worker *worker, const Hd__FromWorker *message);

/* Call it once a pass, for a worker that is being rescued. */
void rescue_advance(struct worker *worker);

/* The worker has died. Does nothing unless it was being rescued. */
void rescue_end(struct worker *worker);
