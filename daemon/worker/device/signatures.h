/* Asks the driver about a program's kernels. The answer supplies their limits on this device. It
 * also stands in for the compiler's reflection when clang has rejected a source that the driver
 * accepts. */
#pragma once

#include "daemon/worker/device/device.h"
#include "proto/base/arena.h"

/* The program was built from source with -cl-kernel-arg-info. */
Hd__Reflection *signatures_read(const struct device *device, cl_program program,
                                struct arena *arena);
