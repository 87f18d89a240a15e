/* Lets the daemon talk to a worker whose main thread is waiting for a kernel that will not end.
 *
 * A second thread sleeps until the daemon sends a signal. On SIGUSR2, a poll, it reports the
 * operations that have ended, and goes back to sleep. On SIGUSR1, a halt, it takes over for good:
 * it copies to the host whatever data the daemon asks it to save, beside the running kernel, and
 * then ends the process. The daemon's rescue.h describes the other side. */
#pragma once

#include "daemon/common/uplink.h"
#include "daemon/worker/device/device.h"

/* Blocks the signals that announce a `halt` and a poll. Call it before any thread starts. */
void rescue_block_signals(void);

/* Starts the thread that takes over when a `halt` finds the main thread waiting for the device.
 * Keeps both pointers. */
void rescue_init(struct uplink *link, const struct device *device);

/* Answers a `halt`, and obeys the orders that follow it. */
_Noreturn void rescue_run(void);
