/* Runs the compiler's *probe*, a small source that reports the driver's macros.
 *
 * Built with HEDDLE_PROBE_BY_LOG defined, a probe fails in the preprocessor with its answer as the
 * error, which takes a sixth of the time of building and launching it. Only if the log does not
 * hold that answer intact is its kernel run. */
#pragma once

#include "daemon/worker/device/device.h"

/* This is an operation. Only the load's source and options count. */
bool probe_run(const struct device *device, const Hd__Load *load);
