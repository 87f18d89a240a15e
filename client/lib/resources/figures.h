/* Derives the figures of a resource report, such as registers and occupancy, from what the daemon
 * knows of a kernel and a device. It is pure arithmetic, and needs no connection. Nothing here is a
 * guess: a figure without evidence is reported as unknown. PoCL's private memory size and preferred
 * multiple are constants, and so are not used. */
#pragma once

#include "proto/heddle.pb-c.h"

#include <heddle.h>

struct evidence {
  const heddle_device_info *device;
  const Hd__NvidiaAttributes *nvidia; /* NULL for another maker's device */
  const Hd__Kernel *kernel;           /* as built for the device */
  heddle_grid grid;                   /* without `has_extent`, only `local` counts */
  bool has_extent;
  bool local_was_given;
  bool local_was_tuned;
  bool resumable;
  bool has_local_arguments;
  uint64_t local_argument_bytes;
  const char *unsized_argument; /* a basis that names a local argument with no size, or NULL */
};

/* Sets every figure, `occupancy` and `unsplit_reason`. */
void figures_derive(const struct evidence *evidence, heddle_resources *report);
