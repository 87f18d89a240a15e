/* Tensor arguments. A kernel takes a tensor as two arguments in a row: its data, which is a buffer
 * or an image, and a value that holds its shape. Once both are bound, the shape is known to fit the
 * data, because every call that binds either of them checks that first. */
#pragma once

#include "client/lib/launch/kernel.h"

/* Marks the pairs of arguments that are tensors, and declares each as one. False without memory. */
bool tensors_recognise(struct arena *arena, const Hd__Kernel *kernel,
                       heddle_argument_info *const *arguments);

/* Whether argument `index` may be given this buffer, or this value. Those that are no part of a
 * tensor may. */
heddle_status tensor_check_data(const heddle_kernel *kernel, uint32_t index,
                                const heddle_buffer *data);
heddle_status tensor_check_value(const heddle_kernel *kernel, uint32_t index, const void *value,
                                 size_t bytes);
