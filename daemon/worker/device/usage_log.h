/* Reads how many registers and how much memory each kernel uses. OpenCL has no query for that, but
 * NVIDIA's assembler writes it to the build log under -cl-nv-verbose. */
#pragma once

#include "proto/base/arena.h"
#include "proto/program.pb-c.h"

#include <stdbool.h>

/* Sets `usage` in each kernel that the log fully describes. True if all of them have one then. */
bool usage_log_read(const char *log, Hd__Reflection *reflection, struct arena *arena);

/* Removes those lines, and leaves warnings and errors. */
void usage_log_strip(char *log);
