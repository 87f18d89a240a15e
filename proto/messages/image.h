/* What both ends of the protocol know of images: their types, and the size of their pixels. The
 * library uses it to refuse a bad description at once, and the daemon to check what a client
 * sends. */
#pragma once

#include "proto/image.pb-c.h"

#include <stdbool.h>

/* OpenCL 1.2 numbers its channel orders and types without gaps. */
enum {
  FIRST_ORDER = 0x10B0,
  ORDER_COUNT = 13,
  FIRST_CHANNEL_TYPE = 0x10D0,
  CHANNEL_TYPE_COUNT = 15,
  IMAGE_TYPE_COUNT = HD__IMAGE__TYPE__IMAGE_3D + 1,
  SAMPLER_WORD_COUNT = 5 * HD__SAMPLER_BIT__ADDRESSING,
};

struct image_type {
  const char *name; /* in OpenCL C */
  unsigned axes;
  bool layered; /* its last axis counts layers */
};

/* By Hd__Image__Type. */
extern const struct image_type image_types[IMAGE_TYPE_COUNT];

Hd__Image__Type image_type_named(const char *name);

/* 0 if OpenCL 1.2 has no such format. */
uint32_t image_pixel_bytes(uint32_t order, uint32_t channel_type);

/* 0 if it is invalid in any way, or overflows. */
uint64_t image_bytes(const Hd__Image *image);

/* For valid ones. */
bool image_equal(const Hd__Image *a, const Hd__Image *b);
