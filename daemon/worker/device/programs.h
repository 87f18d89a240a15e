/* The programs that the daemon has had this worker load, by id, and their kernels. A program comes
 * from a cached binary if the driver accepts that, and from its source otherwise.
 *
 * A program is unloaded only to free its program-scope variables, because PoCL never unloads a
 * kernel's code. The daemon replaces a worker that has loaded many. */
#pragma once

#include "daemon/worker/device/device.h"

/* Builds a program, and reports its log, its binary and its kernels. This is an operation. */
bool programs_load(const struct device *device, const Hd__Load *load);

/* Builds a program that the caller keeps. If it fails, the last error is the driver's log. */
bool programs_build(const struct device *device, const char *source, const char *options,
                    device_program *built);

/* This is an operation too. */
bool programs_unload(uint64_t id);

/* The kernel lasts until its program is unloaded. */
bool programs_find_kernel(uint64_t program, const char *name, device_kernel *kernel);
