/* Kernel arguments that are different CL_MEM_USE_HOST_PTR buffers over the same memory.
 *
 * On a CPU's own driver, a kernel that writes through one of them reads that through the other. In
 * Heddle each buffer has pages of its own. So for one launch, such arguments are replaced by
 * sub-buffers of a temporary buffer that covers them all. */
#pragma once

#include "kernel.h"

/* What the arguments were set to. All zeros if none has been replaced. */
struct replaced_arguments {
  cl_command_queue queue;
  cl_kernel kernel;
  cl_mem *originals; /* by argument; NULL where it is not replaced */
};

/* Call host_overlap_restore() once the launch is enqueued, and also if either fails. */
cl_int host_overlap_replace(cl_command_queue queue, cl_kernel kernel,
                            struct replaced_arguments *replaced);
void host_overlap_restore(struct replaced_arguments *replaced);
