/* Decides which of a program's launches are made resumable, checked or captured.
 *
 * `heddle exec` passes its options on as environment variables, which the program's children
 * inherit too. docs/guides/opencl.md lists them. They are read once, at the first build or launch.
 */
#pragma once

#include "command.h"
#include "kernel.h"

/* Whether any launch may be made resumable or checked. */
bool debugging_instruments(void);

/* A name made from the text, to be freed. Saves the text under it if that was asked for. */
char *debugging_name_source(const char *source);

/* heddle_launch(), made resumable, checked and captured if it is among the chosen launches. One
 * that cannot be instrumented runs natively, with a warning. */
heddle_status debugging_launch(struct command *command, const struct device_kernel *kernel,
                               heddle_launch_options *options);
