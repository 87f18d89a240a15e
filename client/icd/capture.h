/* Saves a launch as a directory with its source, its inputs and a script, so that `heddle run` can
 * repeat it without the program. docs/guides/opencl.md describes the files. */
#pragma once

#include "command.h"
#include "kernel.h"

/* Call it just before the launch is enqueued. It tells stderr of a failure, and the launch goes on.
 */
void capture_launch(const char *parent, uint64_t number, const struct command *command,
                    const struct device_kernel *kernel, const heddle_launch_options *options);
