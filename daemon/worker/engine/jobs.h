/* The worker's resumable jobs, by id, and the daemon's orders about them (see worker.proto).
 *
 * A job begins, advances until it stops or ends, answers requests at any time between those orders,
 * and is ended by the daemon. Each order but the last is an operation: it reports its own success,
 * or sets the last error and returns false. A worker can hold many jobs, since a stopped one keeps
 * nothing running. */
#pragma once

#include "daemon/worker/engine/instrument.h"

/* `instruments` ends with NULL. The job exists even if a breakpoint or the build then fails. */
bool jobs_begin(const struct device *device, const struct instrument *const *instruments,
                const Hd__Begin *begin);
bool jobs_advance(const Hd__Advance *order);
bool jobs_ask(const Hd__Ask *ask);

/* Does nothing if there is no such job. */
void jobs_end(uint64_t id);
