/* Binding tensors, and converting them from and to images. <heddle.h> includes this file, and its
 * rules hold here too. Kernels declare tensors with a header of their own, <heddle/tensor.h>. */
#ifndef HEDDLE_TENSORS_H
#define HEDDLE_TENSORS_H

#include <heddle.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Batch, height, width and channels, slowest first. Each is at least 1. */
typedef struct heddle_shape {
  uint64_t n, h, w, c;
} heddle_shape;

typedef struct heddle_tensor {
  size_t size;
  heddle_buffer *data; /* a buffer or an image */
  heddle_shape shape;
  /* Where it starts in `data`, in the argument's elements; for a HEDDLE_IMAGE_TENSOR, in pixels. */
  uint64_t offset;
} heddle_tensor;

/* ---- Binding ---------------------------------------------------------------------------------
 *
 * A call that would leave a shape and its offset overrunning the data is refused, and changes
 * nothing. heddle_argument_index() turns a tensor's name into the index for the `_at` calls.
 */

HEDDLE_API heddle_status heddle_set_tensor(heddle_kernel *kernel, const char *name,
                                           const heddle_tensor *tensor);
HEDDLE_API heddle_status heddle_set_tensor_at(heddle_kernel *kernel, uint32_t index,
                                              const heddle_tensor *tensor);

/* These two may come in either order, and each keeps what the other has set. */
HEDDLE_API heddle_status heddle_set_tensor_shape(heddle_kernel *kernel, const char *name,
                                                 const heddle_shape *shape, uint64_t offset);
HEDDLE_API heddle_status heddle_set_tensor_shape_at(heddle_kernel *kernel, uint32_t index,
                                                    const heddle_shape *shape, uint64_t offset);
HEDDLE_API heddle_status heddle_set_tensor_data(heddle_kernel *kernel, const char *name,
                                                heddle_buffer *data);
HEDDLE_API heddle_status heddle_set_tensor_data_at(heddle_kernel *kernel, uint32_t index,
                                                   heddle_buffer *data);

/* ---- Converting ------------------------------------------------------------------------------
 *
 * These launch the bundled kernels of their names, on a tensor of floats with 1 to 4 channels and
 * a 2D image of a HEDDLE_COLOUR_FLOAT format. The image holds the batch's pictures one below the
 * other. If it is not W by N H pixels, each result takes the nearest value.
 *
 * A connection's first call of each waits for the kernel's build, so cannot be made in a callback.
 */

/* Either way, a channel's result is its value times its scale, plus its bias. */
typedef struct heddle_conversion {
  size_t size;
  const float *scale; /* one for each of the tensor's channels; default: ones */
  const float *bias;  /* the same; default: zeros */
  uint64_t flip;      /* nonzero: turn each picture upside down */
} heddle_conversion;

/* The tensor gets the first C of red, green, blue and alpha. */
HEDDLE_API heddle_status heddle_enqueue_image_to_tensor(heddle_queue *queue, heddle_buffer *image,
                                                        const heddle_tensor *tensor,
                                                        const heddle_conversion *conversion,
                                                        const heddle_wait_list *after,
                                                        heddle_event **done);

/* One channel gives grey. Otherwise a missing blue is 0. A missing alpha is 1. */
HEDDLE_API heddle_status heddle_enqueue_tensor_to_image(
    heddle_queue *queue, const heddle_tensor *tensor, heddle_buffer *image,
    const heddle_conversion *conversion, const heddle_wait_list *after, heddle_event **done);

#ifdef __cplusplus
}
#endif

#endif
