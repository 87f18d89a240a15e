/* Images and samplers. <heddle.h> includes this file, and its rules hold here too.
 *
 * An image is a heddle_buffer whose layout has an `image`. Its pixels lie without gaps, x fastest,
 * so every call that takes a buffer takes an image: it can be read, written, mapped, copied, kept
 * and given to a pointer argument. heddle_image_region() turns pixels into bytes for those calls.
 */
#ifndef HEDDLE_IMAGE_H
#define HEDDLE_IMAGE_H

#include <heddle.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Formats --------------------------------------------------------------------------------- */

/* The values of these two are OpenCL's, from CL_R and CL_SNORM_INT8 on. */
typedef enum heddle_channel_order {
  HEDDLE_ORDER_R = 0x10B0,
  HEDDLE_ORDER_A = 0x10B1,
  HEDDLE_ORDER_RG = 0x10B2,
  HEDDLE_ORDER_RA = 0x10B3,
  HEDDLE_ORDER_RGB = 0x10B4, /* only with a packed type, like RGBX */
  HEDDLE_ORDER_RGBA = 0x10B5,
  HEDDLE_ORDER_BGRA = 0x10B6,
  HEDDLE_ORDER_ARGB = 0x10B7,
  HEDDLE_ORDER_INTENSITY = 0x10B8,
  HEDDLE_ORDER_LUMINANCE = 0x10B9,
  HEDDLE_ORDER_RX = 0x10BA,
  HEDDLE_ORDER_RGX = 0x10BB,
  HEDDLE_ORDER_RGBX = 0x10BC
} heddle_channel_order;

typedef enum heddle_channel_type {
  HEDDLE_CHANNEL_SNORM8 = 0x10D0,
  HEDDLE_CHANNEL_SNORM16 = 0x10D1,
  HEDDLE_CHANNEL_UNORM8 = 0x10D2,
  HEDDLE_CHANNEL_UNORM16 = 0x10D3,
  HEDDLE_CHANNEL_PACKED_565 = 0x10D4,
  HEDDLE_CHANNEL_PACKED_555 = 0x10D5,
  HEDDLE_CHANNEL_PACKED_101010 = 0x10D6,
  HEDDLE_CHANNEL_INT8 = 0x10D7,
  HEDDLE_CHANNEL_INT16 = 0x10D8,
  HEDDLE_CHANNEL_INT32 = 0x10D9,
  HEDDLE_CHANNEL_UINT8 = 0x10DA,
  HEDDLE_CHANNEL_UINT16 = 0x10DB,
  HEDDLE_CHANNEL_UINT32 = 0x10DC,
  HEDDLE_CHANNEL_HALF = 0x10DD,
  HEDDLE_CHANNEL_FLOAT = 0x10DE
} heddle_channel_type;

typedef struct heddle_image_format {
  heddle_channel_order order;
  heddle_channel_type type;
} heddle_image_format;

/* How a kernel sees pixels: through read_imagef, read_imagei or read_imageui, and their writers. */
typedef enum heddle_colour_kind {
  HEDDLE_COLOUR_FLOAT = 1,
  HEDDLE_COLOUR_INT = 2,
  HEDDLE_COLOUR_UINT = 4
} heddle_colour_kind;

typedef struct heddle_format_info {
  heddle_image_format format;
  const char *name;     /* "rgba8", "r32f", "rg16ui" */
  const char *channels; /* in the order in which they are stored: "bgra" */
  heddle_scalar scalar; /* a pixel is stored as `lanes` of these; a packed one as one */
  uint32_t lanes;
  uint32_t pixel_bytes;
  heddle_colour_kind colour;
} heddle_format_info;

/* These need no connection, and `*info` lasts for ever. */
HEDDLE_API heddle_status heddle_format_describe(heddle_image_format format,
                                                const heddle_format_info **info);
HEDDLE_API heddle_status heddle_format_find(const char *name, const heddle_format_info **info);

/* ---- Images ---------------------------------------------------------------------------------- */

typedef enum heddle_image_type {
  HEDDLE_IMAGE_UNKNOWN = 0,
  HEDDLE_IMAGE_1D = 1,
  HEDDLE_IMAGE_1D_BUFFER = 2,
  HEDDLE_IMAGE_1D_ARRAY = 3,
  HEDDLE_IMAGE_2D = 4,
  HEDDLE_IMAGE_2D_ARRAY = 5,
  HEDDLE_IMAGE_3D = 6
} heddle_image_type;

typedef struct heddle_image {
  size_t size;
  heddle_image_format format;
  /* In pixels, x first; an array's layers are its last axis. The type's other axes are 0 or 1, and
   * 1 in what the library hands out. */
  uint64_t extent[3];
  uint64_t type; /* a heddle_image_type */
} heddle_image;

/* A kernel's image argument. */
typedef struct heddle_image_parameter {
  heddle_image_type
      type;         /* unknown if only the driver understood the source, and a typedef hid it */
  uint32_t axes;    /* of that type, or 0 */
  uint32_t colours; /* a bit for each heddle_colour_kind that the kernel is known to use */
} heddle_image_parameter;

typedef struct heddle_format_support {
  heddle_image_format format;
  uint32_t types; /* 1 << heddle_image_type, for each type that can have the format */
} heddle_format_support;

/* What a device can do. */
typedef struct heddle_image_limits {
  uint64_t max_2d[2]; /* the width holds for 1D images too */
  uint64_t max_3d[3];
  uint64_t max_buffer_pixels;
  uint64_t max_layers;
  uint32_t max_read_arguments;
  uint32_t max_write_arguments;
  uint32_t max_samplers;
  uint32_t format_count;
  const heddle_format_support *const *formats;
} heddle_image_limits;

/* `pixels` are copied before the call returns; NULL means zeros. An image that none of the devices
 * can take is refused. */
HEDDLE_API heddle_status heddle_image_create(heddle_connection *connection,
                                             const heddle_image *description, const void *pixels,
                                             heddle_buffer **image);

/* A slice of `parent` that is an image. What is written through either shows in the other. */
HEDDLE_API heddle_status heddle_image_view(heddle_buffer *parent, uint64_t offset,
                                           const heddle_image *description, heddle_buffer **image);

HEDDLE_API heddle_status heddle_set_image(heddle_kernel *kernel, const char *name,
                                          heddle_buffer *image);
HEDDLE_API heddle_status heddle_set_image_at(heddle_kernel *kernel, uint32_t index,
                                             heddle_buffer *image);

/* ---- Moving pixels --------------------------------------------------------------------------- */

/* Pixels, on the axes of heddle_image. A zero height or depth means 1. NULL stands for them all. */
typedef struct heddle_box {
  uint64_t origin[3];
  uint64_t extent[3];
} heddle_box;

/* The bytes of a box, with no field left to a default: for heddle_enqueue_read(),
 * heddle_enqueue_write() and heddle_enqueue_copy(). A layer of a 1D array counts as a row. */
HEDDLE_API heddle_status heddle_image_region(heddle_buffer *image, const heddle_box *box,
                                             heddle_region *region);

/* heddle_enqueue_map() for a box. `*host` is its first pixel, and heddle_image_region() gives the
 * pitches. Pixels outside the box are never discarded. */
HEDDLE_API heddle_status heddle_enqueue_image_map(heddle_queue *queue, heddle_buffer *image,
                                                  const heddle_box *box, heddle_access access,
                                                  void **host, const heddle_wait_list *after,
                                                  heddle_event **done);

/* Red, green, blue and alpha. The format's heddle_colour_kind says which member counts. */
typedef union heddle_colour {
  float f[4];
  int32_t i[4];
  uint32_t ui[4];
} heddle_colour;

/* The colour is rounded and saturated as a kernel's write would be. */
HEDDLE_API heddle_status heddle_enqueue_image_fill(heddle_queue *queue, heddle_buffer *image,
                                                   const heddle_box *box,
                                                   const heddle_colour *colour,
                                                   const heddle_wait_list *after,
                                                   heddle_event **done);

/* ---- Samplers -------------------------------------------------------------------------------- */

/* What lies outside an image. The last two are defined only for normalised coordinates. */
typedef enum heddle_addressing {
  HEDDLE_ADDRESS_CLAMP_TO_EDGE = 0,
  HEDDLE_ADDRESS_CLAMP = 1, /* zeros; alpha is 1 if the format has none */
  HEDDLE_ADDRESS_NONE = 2,  /* the kernel stays inside */
  HEDDLE_ADDRESS_REPEAT = 3,
  HEDDLE_ADDRESS_MIRRORED_REPEAT = 4
} heddle_addressing;

typedef enum heddle_filter { HEDDLE_FILTER_NEAREST = 0, HEDDLE_FILTER_LINEAR = 1 } heddle_filter;

/* A sampler is a plain value, which the call copies. */
typedef struct heddle_sampler {
  size_t size;
  heddle_addressing addressing;
  heddle_filter filter;
  uint64_t normalized; /* nonzero: coordinates run from 0 to 1, and do not count pixels */
} heddle_sampler;

HEDDLE_API heddle_status heddle_set_sampler(heddle_kernel *kernel, const char *name,
                                            const heddle_sampler *sampler);
HEDDLE_API heddle_status heddle_set_sampler_at(heddle_kernel *kernel, uint32_t index,
                                               const heddle_sampler *sampler);

#ifdef __cplusplus
}
#endif

#endif
