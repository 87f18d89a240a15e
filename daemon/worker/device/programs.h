/* The programs loaded into this worker. PoCL never unloads a kernel, so neither does this: the
 * daemon replaces a worker that has loaded many. */
#pragma once

#include "daemon/worker/device/discovery.h"

/* A step. */
bool programs_load(const struct opencl *cl, const Hd__Load *load);

/* Builds a program that the caller keeps. The refusal has the driver's log. */
bool programs_build(const struct opencl *cl, const char *source, const char *options,
                    cl_program *built);

bool programs_find_kernel(uint64_t program, const char *name, cl_kernel *kernel);
