/* Which bytes a capture saves for each buffer or image argument.
 *
 * Buffer arguments that overlap, directly or through others, must overlap again when the capture
 * runs. They share one file, which covers them all and belongs to the first of them. */
#pragma once

#include "kernel.h"

struct saved_input {
  uint32_t owner; /* the argument that the file is named after */
  cl_mem memory;  /* the object that the file's bytes are read from */
  size_t start;   /* of those bytes, within that object */
  size_t bytes;   /* how many they are */
  size_t padded;  /* the file's size: `heddle run` takes whole elements, so zeros may follow */
  size_t offset;  /* of this argument, within the file */
  size_t length;  /* of this argument, in whole elements */
};

/* Argument `index` is set to a memory object. */
struct saved_input capture_input(const struct device_kernel *kernel, uint32_t index);
