/* Settles how many lanes a job's warps have.
 *
 * The daemon proposes a width: the user's, or else the device's own. That stands unless the kernel
 * has sub-groups, which are its warps, and on whose size its results may depend. Simulated ones get
 * the first of these:
 *
 *   1. the size that the kernel requires
 *   2. the width that the user has asked for
 *   3. one lane, on a device that cannot simulate warps
 *   4. the size that the device's driver would give them
 *   5. the daemon's proposal */
#pragma once

#include "daemon/worker/device/device.h"
#include "daemon/worker/expr/debuggee.h"

/* Changes the facts' `vector_width`. `asked` is the user's, or 0. False, with the last error set,
 * if the device cannot run such warps. */
bool warp_width_settle(struct launch_facts *facts, const struct device *device, uint32_t asked);
