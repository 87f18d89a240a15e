/* The programs loaded into this worker. PoCL never unloads a kernel, so neither does this: the
 * daemon replaces a worker that has loaded many. */
#pragma once

#include "daemon/worker/opencl.h"

/* A step. */
bool programs_load(const struct opencl *cl, const Hd__Load *load);

bool programs_find_kernel(uint64_t program, const char *name, cl_kernel *kernel);
