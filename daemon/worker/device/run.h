/* Launching kernels. */
#pragma once

#include "daemon/worker/device/discovery.h"

/* A step. */
bool run_kernel(const struct opencl *cl, const Hd__Run *run);
