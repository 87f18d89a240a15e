/* Has the driver build a program's text: in one go, or by compiling its parts and linking them.
 * programs.h decides what to make of the result.
 *
 * A part that is only compiled is kept for a while, and a later link that has the same text and
 * options uses it instead of compiling that part again. */
#pragma once

#include "daemon/common/worker.pb-c.h"
#include "daemon/worker/device/device.h"
#include "proto/base/arena.h"

/* `ending` is appended to the first part's text. Unless `*program` is NULL afterwards, the caller
 * releases it. After an error, it is whichever program has the log. */
cl_int driver_build(const struct device *device, const Hd__Load *load, const char *ending,
                    cl_program *program);

char *driver_log(const struct device *device, cl_program program, struct arena *arena);
