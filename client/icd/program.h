#pragma once

#include "unit.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): OpenCL's name
struct _cl_program {
  struct object object;
  struct unit unit;
  bool from_source;
  cl_build_status status;
  char *given_options;
  bool hides_arguments; /* it was given options, but not -cl-kernel-arg-info */
  char *log;
  heddle_program *handle; /* of an executable that has been built */
  const heddle_program_info *info;
  heddle_build_options build; /* as it was built; it owns `path`, `options` and `headers` */
  char *directory;            /* the working directory then, if it had a name */
  atomic_uint kernels;
};

/* With no text yet. */
cl_int program_create(cl_context context, cl_program *made);

/* Forgets the last build. */
void program_reset(cl_program program);

/* A list that may be empty. */
cl_int check_devices(cl_context context, cl_uint count, const cl_device_id *devices);

/* The place of one of the context's devices in its list. */
cl_uint device_index(cl_context context, cl_device_id device);
