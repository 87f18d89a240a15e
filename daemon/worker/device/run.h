/* Launches a kernel natively, as the driver built it from the user's source. Kernels that can be
 * stopped or checked go through the engine instead.
 *
 * A Run names some boxes of the grid. Each becomes one launch by the driver, or several if it has
 * partial groups at its edges. */
#pragma once

#include "daemon/worker/device/device.h"

/* Enqueues the launches as one operation, and does not wait for them. */
bool run_kernel(const struct device *device, const Hd__Run *run);
