/* Checks a launch's local size as the device's own driver would, at the call and with its error
 * codes. Programs find a size that works by trying, so a refusal must not come later. */
#pragma once

#include "kernel.h"
#include "queue.h"

/* `options` has the extent, and the local size unless the program gave none. */
cl_int group_size_check(cl_command_queue queue, const struct device_kernel *kernel,
                        const heddle_launch_options *options);
