/* Images. An image is a buffer whose layout describes its pixels, which fill it without gaps, so
 * every call for buffers works on one. This module converts descriptions between the public struct
 * and the message, and checks them against a device's limits. */
#pragma once

#include "client/lib/link/connection.h"

/* An image as a message. It must not move. */
struct image_message {
  Hd__Image message;
  uint64_t extent[3];
};

/* Checks the caller's description. */
heddle_status image_export(const heddle_image *given, struct image_message *image);

/* Makes the public struct in `arena`. False without memory. NULL, or an image that is not
 * understood, gives NULL. */
bool image_import(struct arena *arena, const Hd__Image *image, const heddle_image **imported);

/* NULL if the buffer is no image. */
const heddle_image *image_of(const heddle_buffer *buffer);

heddle_status image_check_device(const heddle_image *image, const heddle_device_info *device);
