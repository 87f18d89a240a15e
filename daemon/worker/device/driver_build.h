/* Has the driver build a program's text: in one go, or by compiling its parts and linking them. */
#pragma once

#include "daemon/common/worker.pb-c.h"
#include "daemon/worker/device/discovery.h"

/* `ending` follows the first part's text. Unless `*program` is NULL afterwards, the caller releases
 * it. After an error, it is whichever program has the log. */
cl_int driver_build(const struct opencl *cl, const Hd__Load *load, const char *ending,
                    cl_program *program);
