/* Makes the driver's images and samplers for the arguments of a launch.
 *
 * An image's pixels live in its memory's buffer. Where the device works in place, the driver's
 * image lies on the same pages. Anywhere else it is a copy on the device, which is refreshed before
 * a launch if the buffer has changed, and copied back after a launch that may write it.
 *
 * The caller calls images_argument() for each such argument, then enqueues one or more launches of
 * the Run, and then calls images_write_back(). All that is part of the caller's own operation. */
#pragma once

#include "daemon/worker/device/device.h"

/* Whether the argument is an image or a sampler. This is the only way to tell an image from a
 * buffer, since the words of both name a range of a memory. */
bool images_has_argument(const Hd__Run *run, size_t index);

/* Gives the handle to pass to the kernel: a sampler, or an image that has been brought up to date.
 * It lasts until images_write_back(). */
bool images_argument(const struct device *device, const Hd__Run *run, size_t index, void **handle);

/* Enqueues the copies of written images to their buffers, without waiting. `last` is NULL, or
 * points to NULL and gets the event of the last copy, if there is one. */
device_error images_write_back(const struct device *device, const Hd__Run *run, device_event *last);
