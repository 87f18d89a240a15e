/* Has the driver build a job's kernels, each when it is first needed.
 *
 * The worker keeps its latest builds, by their options and text, so that a job like an earlier one
 * builds nothing. Other workers profit from the driver's own cache on disk. */
#pragma once

#include "daemon/worker/device/device.h"
#include "daemon/worker/engine/specialise.h"

struct builds {
  const char *options;                /* for the driver */
  device_kernel kernels[BUILD_KINDS]; /* retained; NULL until needed */
  uint64_t building_ns;               /* the time spent here, which does not count as running */
};

/* The kernel is ready to launch at once, and lasts until builds_forget(). */
bool builds_get(struct engine *engine, enum build_kind kind, device_kernel *kernel);

/* Call this when the text of that kind would now be different. */
void builds_forget(struct builds *builds, enum build_kind kind);
