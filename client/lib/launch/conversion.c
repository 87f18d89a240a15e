/* Converts images to tensors and back, by launching bundled kernels. The connection builds each of
 * the two programs when it is first needed. */
#include "client/lib/launch/bundled.h"
#include "client/lib/link/queue.h"
#include "client/lib/memory/image.h"

#include <inttypes.h>

enum { CHANNELS = 4 };

struct direction {
  const char *kernel;
  const char *path;
  bool writes_image;
};

#define DIRECTION(name, writes_image)                                                              \
  (&(struct direction){name, BUNDLED_DIRECTORY "/" name ".cl", writes_image})

/* Gives the connection's program, or NULL. It adopts `*built` if it has none. */
static heddle_status share_program(heddle_connection *connection, const struct direction *direction,
                                   heddle_program **built, heddle_program **shared) {
  ENTER(connection);
  heddle_program **kept = &connection->conversions[direction->writes_image];
  if (!*kept) {
    *kept = *built;
    *built = NULL;
  }
  *shared = *kept;
  return HEDDLE_OK;
}

/* A build drops the lock, so two threads may both make one. */
static heddle_status create_kernel(heddle_queue *queue, const struct direction *direction,
                                   heddle_kernel **kernel) {
  heddle_connection *connection = queue->object.connection;
  heddle_program *built = NULL;
  heddle_program *program;
  TRY(share_program(connection, direction, &built, &program));
  if (!program) {
    heddle_build_options options = HEDDLE_OPTIONS(
        heddle_build_options, .path = direction->path, .source = bundled_kernel(direction->kernel),
        .devices = {HEDDLE_PLACE_LIST, 1, queue->devices.ids});
    TRY(heddle_program_build(connection, &options, &built));
    heddle_status status = share_program(connection, direction, &built, &program);
    heddle_program_release(built);
    TRY(status);
  }
  return heddle_kernel_create(program, direction->kernel, kernel);
}

static heddle_status check_operands(const heddle_image *image, const heddle_tensor *tensor) {
  const heddle_format_info *format;
  if (!image || image->type != HEDDLE_IMAGE_2D)
    return fail(HEDDLE_INVALID, "a conversion needs a 2D image; heddle_image_view() makes one");
  TRY(heddle_format_describe(image->format, &format));
  if (format->colour != HEDDLE_COLOUR_FLOAT)
    return fail(HEDDLE_INVALID,
                "an image of format %s holds integers; convert one such as rgba8 or rgba32f",
                format->name);
  if (tensor->shape.c > CHANNELS)
    return fail(HEDDLE_INVALID, "a conversion takes 1 to %d channels, but the tensor has %" PRIu64,
                CHANNELS, tensor->shape.c);
  return HEDDLE_OK;
}

static heddle_status set_channels(heddle_kernel *kernel, const char *name, const float *given,
                                  uint64_t count, float usual) {
  float values[CHANNELS];
  for (size_t i = 0; i < CHANNELS; i++)
    values[i] = given && i < count ? given[i] : usual;
  return heddle_set_bytes(kernel, name, values, sizeof values);
}

static heddle_status set_arguments(heddle_kernel *kernel, heddle_buffer *image,
                                   const heddle_tensor *tensor,
                                   const heddle_conversion *conversion) {
  TRY(heddle_set_image(kernel, "image", image));
  TRY(heddle_set_tensor(kernel, "tensor", tensor));
  TRY(heddle_set_int(kernel, "flip", conversion->flip != 0));
  TRY(set_channels(kernel, "scale", conversion->scale, tensor->shape.c, 1));
  return set_channels(kernel, "bias", conversion->bias, tensor->shape.c, 0);
}

static heddle_status convert(const struct direction *direction, heddle_queue *queue,
                             heddle_buffer *image, const heddle_tensor *given,
                             const heddle_conversion *conversion, const heddle_wait_list *after,
                             heddle_event **done) {
  heddle_tensor tensor;
  heddle_conversion known;
  TRY(OPTIONS_READ(heddle_tensor, &tensor, given));
  TRY(OPTIONS_READ(heddle_conversion, &known, conversion));
  const heddle_image *plane = image_of(image);
  TRY(check_operands(plane, &tensor));
  heddle_launch_options grid = HEDDLE_OPTIONS(heddle_launch_options, .unit = HEDDLE_EXTENT_ITEMS);
  grid.extent[0] = direction->writes_image ? plane->extent[0] : tensor.shape.w;
  grid.extent[1] = direction->writes_image ? plane->extent[1] : tensor.shape.n * tensor.shape.h;

  heddle_kernel *kernel;
  TRY(create_kernel(queue, direction, &kernel));
  heddle_status status = set_arguments(kernel, image, &tensor, &known);
  if (!status)
    status = heddle_launch(queue, kernel, &grid, after, done);
  heddle_kernel_release(kernel);
  return status;
}

heddle_status heddle_enqueue_image_to_tensor(heddle_queue *queue, heddle_buffer *image,
                                             const heddle_tensor *tensor,
                                             const heddle_conversion *conversion,
                                             const heddle_wait_list *after, heddle_event **done) {
  REQUIRE(queue);
  REQUIRE(image);
  REQUIRE(tensor);
  return convert(DIRECTION("image_to_tensor", false), queue, image, tensor, conversion, after,
                 done);
}

heddle_status heddle_enqueue_tensor_to_image(heddle_queue *queue, const heddle_tensor *tensor,
                                             heddle_buffer *image,
                                             const heddle_conversion *conversion,
                                             const heddle_wait_list *after, heddle_event **done) {
  REQUIRE(queue);
  REQUIRE(tensor);
  REQUIRE(image);
  return convert(DIRECTION("tensor_to_image", true), queue, image, tensor, conversion, after, done);
}
