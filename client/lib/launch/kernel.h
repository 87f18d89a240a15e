/* Kernel handles and their arguments. A kernel handle exists only in the library: it names a kernel
 * of a program, and holds one binding for each argument. Setting an argument checks it against the
 * reflection and stores it here. Each launch sends all the bindings, so the daemon keeps no
 * arguments between launches. */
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

/* These two set an argument without any check. */
heddle_status kernel_bind_value(heddle_kernel *kernel, uint32_t index, const void *value,
                                size_t bytes);
void kernel_bind_buffer(heddle_kernel *kernel, uint32_t index, heddle_buffer *buffer);

/* Gives an argument that is not set yet a copy of another kernel's binding. */
heddle_status kernel_bind_copy(heddle_kernel *kernel, uint32_t index, struct binding binding);

/* Adds the kernel's signature to the message just set, and passes the status on. */
heddle_status kernel_blame(const heddle_kernel *kernel, heddle_status status);
