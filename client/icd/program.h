/* Programs. As in OpenCL, each of a program's devices has a build of its own, with its own options,
 * log and binary. */
#pragma once

#include "options.h"

struct build {
  cl_device_id device;
  struct strings binary; /* see binary.h; empty if `type` is CL_PROGRAM_BINARY_TYPE_NONE */
  cl_program_binary_type type;
  cl_build_status status;
  char *given_options;
  bool hides_arguments; /* it was given options, but not -cl-kernel-arg-info */
  char *log;
  heddle_program *handle; /* of an executable that has been built */
  const heddle_program_info *info;
};

// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): OpenCL's name
struct _cl_program {
  struct object object;
  char *source; /* NULL if it was made from binaries or by linking */
  atomic_uint kernels;
  cl_uint build_count;
  struct build builds[];
};

/* For the listed devices, or for all of the context's if there are none. It has no text yet. */
cl_int program_create(cl_context context, cl_uint count, const cl_device_id *devices,
                      cl_program *made);

/* NULL if the device is not one of the program's. */
struct build *program_build_for(cl_program program, cl_device_id device);

/* The first of its builds that is an executable, or NULL. */
const struct build *program_executable(cl_program program);

/* Forgets all of the last build but its binary. */
void build_reset(struct build *build);
