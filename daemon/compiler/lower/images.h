/* Writes the built-ins that take an image or a sampler.
 *
 * OpenCL C has no variable that could hold one across a stop. So the lowering treats each as a
 * pointer to an object, and only a call turns that back into the kernel's own parameter or
 * constant, which is its *handle*. If the object is chosen at run time, there is a call for each
 * that it may be.
 *
 *   read_imagef(odd ? a : b, at)      if (t9 == POINTER_TO(1)) a1 = read_imagef(handle1, t8);
 *                                     if (t9 == POINTER_TO(2)) a1 = read_imagef(handle2, t8); */
#pragma once

#include "daemon/compiler/lower/c_types.h"

/* Returns what write_call() does. */
const char *write_image_call(struct lowering *lowering, LLVMValueRef call,
                             const struct prototype *prototype);
