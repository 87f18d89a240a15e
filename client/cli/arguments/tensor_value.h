/* The value of a tensor argument. It is either a buffer or an image, which brings its shape along,
 * or tensor:SHAPE[+OFFSET][:VALUE], which states one. This module deals with the shape, and leaves
 * the contents to buffer_value.h or image_value.h. */
#pragma once

#include "arguments/buffer_value.h"

struct tensor_value {
  char *contents; /* the text of the buffer or the image */
  bool stated;    /* the next two were typed */
  struct shape shape;
  uint64_t offset;
};

/* Clear `*value` whether or not this succeeds. */
bool tensor_value_parse(const heddle_argument_info *argument, const char *text,
                        struct tensor_value *value);
void tensor_value_clear(struct tensor_value *value);

/* Binds `*buffer`, made from the contents. If the tensor fills it in another shape, `*buffer`
 * becomes a slice of that shape. `element` is unused for a tensor in an image. */
bool tensor_value_bind(const struct tensor_value *value, heddle_kernel *kernel,
                       const heddle_argument_info *argument, const struct element *element,
                       heddle_buffer **buffer);
