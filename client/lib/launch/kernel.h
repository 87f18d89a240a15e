/* Kernel handles and their arguments. */
#pragma once

#include "client/lib/launch/program.h"

struct binding {
  bool set;
  heddle_buffer *buffer;
  uint64_t bytes; /* of a value, or of local memory; or a sampler's word */
  void *value;
};

struct heddle_kernel {
  struct object object;
  heddle_program *program;
  const heddle_kernel_info *info;
  uint32_t binding_count;
  struct binding *bindings;

  /* Reused by each launch, to lay the arguments out for the wire. */
  uint64_t *words;
  struct bytes values;
};

heddle_status kernel_find_argument(const heddle_kernel *kernel, const char *name, uint32_t *index);

/* Checks that the argument exists and takes `given`, where GLOBAL stands for any buffer. */
heddle_status kernel_check_kind(const heddle_kernel *kernel, uint32_t index,
                                heddle_argument_kind given);

/* These check nothing. */
heddle_status kernel_bind_value(heddle_kernel *kernel, uint32_t index, const void *value,
                                size_t bytes);
void kernel_bind_buffer(heddle_kernel *kernel, uint32_t index, heddle_buffer *buffer);

/* For an argument that is not set yet. */
heddle_status kernel_bind_copy(heddle_kernel *kernel, uint32_t index, struct binding binding);

/* Adds the kernel's signature to the message just set, and passes the status on. */
heddle_status kernel_blame(const heddle_kernel *kernel, heddle_status status);
