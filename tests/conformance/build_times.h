/* Times what a program waits for before each of its kernels first runs, as part of launch_log.c.
 *
 * A driver may build a kernel when it is given the source, or at the first launch, as PoCL and
 * Heddle's instruments do. So each kernel gets a line in the file $HEDDLE_BUILD_LOG with its name
 * and two times in seconds: that of building its program, and that from its first launch until the
 * driver says that it is running. The queue is drained before that launch, so this does not suit
 * programs that hold a queue with a user event. */
#pragma once

#include <CL/cl_icd.h>

/* If the variable is set, adds to the layer's calls, and wraps the launch that it has. */
void build_times_insert(cl_icd_dispatch *layer, const cl_icd_dispatch *driver);
