/* Kernel arguments that are different CL_MEM_USE_HOST_PTR buffers over the same memory.
 *
 * On a CPU's own driver, a kernel that writes through one of them reads that through the other. In
 * Heddle each buffer has pages of its own. So such a launch runs a clone of the kernel, in which
 * those arguments are sub-buffers of a temporary buffer that covers them all. The program's kernel
 * is not touched, since other threads may be enqueueing it too. */
#pragma once

#include "kernel.h"
#include "queue.h"

struct joined_kernel {
  cl_command_queue queue;
  heddle_queue *launched_on; /* for the caller to set, if it gets that far */
  cl_kernel original;
  cl_kernel launched; /* the clone, or `original` if no arguments overlap */
};

/* Call host_overlap_end() once the launch is enqueued, and also if either fails. */
cl_int host_overlap_join(cl_command_queue queue, cl_kernel kernel, struct joined_kernel *joined);
void host_overlap_end(struct joined_kernel *joined);
