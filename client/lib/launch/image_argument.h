/* Images and samplers as a kernel's arguments. An image's type is checked when it is bound. Its
 * format and size are checked at each launch, since only the queue says which devices must take
 * it. */
#pragma once

#include "client/lib/launch/kernel.h"

/* Checks the image bound at `index` against the queue's devices and the other arguments. */
heddle_status image_argument_check(const heddle_queue *queue, const heddle_kernel *kernel,
                                   uint32_t index);

/* Refuses a plain buffer, and an image of another type than the argument's. */
heddle_status image_argument_check_type(const heddle_kernel *kernel, uint32_t index,
                                        const heddle_buffer *image);
