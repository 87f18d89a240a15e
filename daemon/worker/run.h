/* Launching kernels. */
#pragma once

#include "daemon/worker/opencl.h"

/* A step. */
bool run_kernel(const struct opencl *cl, const Hd__Run *run);
