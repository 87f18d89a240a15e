/* The image and sampler arguments of a Run.
 *
 * An image's pixels live in its memory's buffer. Where the device works in place, the driver's
 * image lies on the same pages. Anywhere else it is a copy on the device, which is refreshed before
 * a launch if the buffer has changed, and copied back after a launch that may write it.
 *
 * Around one or more launches of a Run: images_argument() for each such argument, then the
 * launches, then images_write_back(), all on one queue. None of this is a step. */
#pragma once

#include "daemon/worker/device/discovery.h"

/* Whether the argument is an image or a sampler. An image's words name a memory, as a buffer's do.
 */
bool images_has_argument(const Hd__Run *run, size_t index);

/* Gives its cl_mem, brought up to date, or its cl_sampler, for
 * clSetKernelArg(kernel, i, sizeof *handle, handle). It lasts until images_write_back(). */
bool images_argument(const struct opencl *cl, cl_command_queue queue, const Hd__Run *run,
                     size_t index, void **handle);

/* Enqueues the copies of written images to their buffers, without waiting. `last` is NULL, or
 * points to NULL and gets the event of the last copy, if there is one. Returns the driver's error.
 */
cl_int images_write_back(cl_command_queue queue, const Hd__Run *run, cl_event *last);
