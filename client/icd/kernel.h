/* Kernels. Each device has its own build of a program, so a kernel has one libheddle kernel for
 * each device, and an argument is passed on to all of them.
 *
 * As in OpenCL, being an argument does not keep a memory object alive. When the object goes, the
 * arguments that were set to it become unset. */
#pragma once

#include "objects.h"

/* What a kernel's argument was last set to. */
struct argument {
  bool set;
  bool released;          /* it is unset because its memory object has gone */
  size_t bytes;           /* of a value, or of local memory */
  void *value;            /* of a value */
  cl_mem memory;          /* of a buffer or an image; NULL for a null pointer. Not retained. */
  heddle_sampler sampler; /* of a sampler */

  cl_kernel kernel;
  struct argument *prev, *next; /* in `memory->arguments` */
};

/* A kernel as it was built for one device. */
struct device_kernel {
  const struct build *build;
  heddle_kernel *handle; /* NULL if the build is no executable, or lacks this kernel */
  const heddle_kernel_info *info;
  const struct argument *arguments;
  atomic_uint_fast64_t largest_group; /* whose registers have been found to fit */
};

// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): OpenCL's name
struct _cl_kernel {
  struct object object;
  cl_program program;             /* retained */
  const heddle_kernel_info *info; /* of its first build; all have the same parameters */
  struct argument *arguments;
  struct device_kernel on[]; /* one for each of the program's builds, in their order */
};

/* NULL if the kernel was not built for the device. */
const struct device_kernel *kernel_on(cl_kernel kernel, cl_device_id device);

/* kernel_on(), if every argument is set. Otherwise it gives the error of a launch. */
cl_int kernel_for_launch(cl_kernel kernel, cl_device_id device, const struct device_kernel **built);

/* Unsets every argument that is set to `memory`, which is being destroyed. */
void kernels_forget(cl_mem memory);
