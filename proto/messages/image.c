#include "proto/messages/image.h"

#include <string.h>

const struct image_type image_types[IMAGE_TYPE_COUNT] = {
    [HD__IMAGE__TYPE__UNKNOWN] = {"image", 0, false},
    [HD__IMAGE__TYPE__IMAGE_1D] = {"image1d_t", 1, false},
    [HD__IMAGE__TYPE__IMAGE_1D_BUFFER] = {"image1d_buffer_t", 1, false},
    [HD__IMAGE__TYPE__IMAGE_1D_ARRAY] = {"image1d_array_t", 2, true},
    [HD__IMAGE__TYPE__IMAGE_2D] = {"image2d_t", 2, false},
    [HD__IMAGE__TYPE__IMAGE_2D_ARRAY] = {"image2d_array_t", 3, true},
    [HD__IMAGE__TYPE__IMAGE_3D] = {"image3d_t", 3, false},
};

Hd__Image__Type image_type_named(const char *name) {
  for (size_t type = 0; type < IMAGE_TYPE_COUNT; type++)
    if (strcmp(image_types[type].name, name) == 0)
      return (Hd__Image__Type)type;
  return HD__IMAGE__TYPE__UNKNOWN;
}

uint32_t image_pixel_bytes(uint32_t order, uint32_t channel_type) {
  static const uint8_t channel_counts[ORDER_COUNT] = {1, 1, 2, 2, 3, 4, 4, 4, 1, 1, 1, 2, 3};
  static const struct {
    uint8_t bytes;
    bool packed; /* all three channels share those bytes */
  } types[CHANNEL_TYPE_COUNT] = {{1, false}, {2, false}, {1, false}, {2, false}, {2, true},
                                 {2, true},  {4, true},  {1, false}, {2, false}, {4, false},
                                 {1, false}, {2, false}, {4, false}, {2, false}, {4, false}};
  uint32_t type = channel_type - FIRST_CHANNEL_TYPE;
  if (order - FIRST_ORDER >= ORDER_COUNT || type >= CHANNEL_TYPE_COUNT)
    return 0;
  uint32_t channels = channel_counts[order - FIRST_ORDER];
  if (types[type].packed != (channels == 3))
    return 0;
  return types[type].bytes * (types[type].packed ? 1 : channels);
}

uint64_t image_bytes(const Hd__Image *image) {
  if (!image->type || (unsigned)image->type >= IMAGE_TYPE_COUNT || image->n_extent != 3)
    return 0;
  uint64_t bytes = image_pixel_bytes(image->order, image->channel_type);
  for (unsigned axis = 0; axis < 3; axis++)
    if ((axis >= image_types[image->type].axes && image->extent[axis] != 1) ||
        __builtin_mul_overflow(bytes, image->extent[axis], &bytes))
      return 0;
  return bytes;
}

bool image_equal(const Hd__Image *a, const Hd__Image *b) {
  return a->type == b->type && a->order == b->order && a->channel_type == b->channel_type &&
         memcmp(a->extent, b->extent, 3 * sizeof *a->extent) == 0;
}
