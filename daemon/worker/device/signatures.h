/* What the driver says of a program's kernels. It supplies their limits, and stands in for the
 * compiler's reflection when clang has rejected a source that the driver accepts. */
#pragma once

#include "daemon/worker/device/discovery.h"

/* The program was built from source with -cl-kernel-arg-info. */
Hd__Reflection *signatures_read(const struct opencl *cl, cl_program program, struct arena *arena);
