/* Finding, describing and opening OpenCL devices. */
#pragma once

#include "daemon/worker/device/last_error.h"
#include "proto/base/arena.h"
#include "proto/messages/rules.h"

/* Every command that writes goes to `queue`. OpenCL leaves it undefined what happens when one queue
 * changes a buffer that another is using (appendix A, "Shared OpenCL Objects"). */
struct opencl {
  cl_device_id device;
  cl_context context;
  cl_command_queue queue;        /* in order, with profiling */
  cl_command_queue rescue_queue; /* for reading buffers while a kernel holds up `queue` */
  bool shares_memory;            /* CL_MEM_USE_HOST_PTR needs no map or unmap to be coherent */
  bool logs_usage;               /* its compiler takes -cl-nv-verbose */
  bool has_wide_atomics;         /* of 64 bits */
};

/* Every available device that can compile, in the loader's order. */
size_t opencl_list(cl_device_id devices[MAX_DEVICES]);

bool opencl_open(cl_device_id device, struct opencl *cl);

/* `open` is the device's open state, or NULL: then the device is opened for a moment, to list its
 * image formats and to try whether it shares memory. */
Hd__Device *opencl_describe(cl_device_id device, const struct opencl *open, struct arena *arena);
