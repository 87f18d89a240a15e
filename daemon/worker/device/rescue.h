/* The worker's side of being ended while a kernel will not stop. See daemon/heddled/run/rescue.h.
 */
#pragma once

#include "daemon/common/uplink.h"
#include "daemon/worker/device/discovery.h"

/* Blocks the signals that announce a `halt` and a poll. Call it before any thread starts. */
void rescue_block_signals(void);

/* Starts the thread that takes over when a `halt` finds the main thread waiting for the device.
 * Keeps both pointers. */
void rescue_init(struct uplink *link, const struct opencl *cl);

/* Answers a `halt`, and obeys the orders that follow it. */
_Noreturn void rescue_run(void);
