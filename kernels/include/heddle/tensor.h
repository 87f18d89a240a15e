/* Tensors: arrays with the axes N, H, W and C, of which C is the fastest.
 *
 *     kernel void twice(HEDDLE_TENSOR(const float, x), HEDDLE_TENSOR(float, y)) {
 *       size_t i = get_global_id(0);
 *       if (i < tensor_length(y))
 *         tensor_flat(y, i) = 2 * tensor_flat(x, i);
 *     }
 *
 * A tensor `x` is two parameters: its whole buffer or image `x`, and `x_shape`. Heddle knows the
 * pair by those names and the second's type, and makes sure that the shape fits. The macros
 * evaluate each index once, in 64 bits, and do not check it. */
#pragma once

typedef struct {
  ulong n, h, w, c;
  ulong offset; /* of the first element within the buffer, in elements */
} heddle_tensor_shape;

/* Declares a parameter of a kernel or a helper. A helper is called with tensor_pass(x). */
#define HEDDLE_TENSOR(type, name) global type *name, heddle_tensor_shape name##_shape
#define tensor_pass(name) name, name##_shape

#define tensor_shape(name) (name##_shape)
#define tensor_length(name) (name##_shape.n * name##_shape.h * name##_shape.w * name##_shape.c)

/* The flat index of an element, from 0 to the length less one. */
#define tensor_index(name, batch, row, column, channel)                                            \
  ((((batch)*name##_shape.h + (row)) * name##_shape.w + (column)) * name##_shape.c + (channel))

/* Elements, to read, assign or take the address of. Unlike `x[i]`, these add the offset. */
#define tensor_flat(name, index) (name[name##_shape.offset + (index)])
#define tensor_at(name, batch, row, column, channel)                                               \
  tensor_flat(name, tensor_index(name, batch, row, column, channel))

/* A tensor in a 2D image, with `access` read_only or write_only. Each (n, h, w) starts a new pixel,
 * four channels share one, and pixels follow each other row by row. The offset counts pixels. */
#define HEDDLE_IMAGE_TENSOR(access, name) access image2d_t name, heddle_tensor_shape name##_shape

/* The coordinates of the pixel that holds a channel, for any read_image or write_image function. */
#define tensor_pixel(name, batch, row, column, channel)                                            \
  heddle_tensor_pixel(get_image_width(name), name##_shape, batch, row, column, channel)

/* One channel, as a float. */
#define tensor_read(name, batch, row, column, channel)                                             \
  heddle_tensor_read(tensor_pass(name), batch, row, column, channel)

static inline int2 heddle_tensor_pixel(ulong image_width, heddle_tensor_shape shape, ulong batch,
                                       ulong row, ulong column, ulong channel) {
  ulong place = (batch * shape.h + row) * shape.w + column;
  ulong pixel = shape.offset + place * ((shape.c + 3) / 4) + channel / 4;
  return (int2)((int)(pixel % image_width), (int)(pixel / image_width));
}

static inline float heddle_tensor_read(HEDDLE_IMAGE_TENSOR(read_only, tensor), ulong batch,
                                       ulong row, ulong column, ulong channel) {
  float4 pixel = read_imagef(tensor, tensor_pixel(tensor, batch, row, column, channel));
  float2 pair = channel & 2 ? pixel.hi : pixel.lo;
  return channel & 1 ? pair.y : pair.x;
}
