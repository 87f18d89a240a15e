#include "client/lib/launch/tensor.h"

#include "client/lib/launch/image_argument.h"
#include "client/lib/memory/buffer.h"
#include "client/lib/memory/image.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

enum { PIXEL_CHANNELS = 4 };

/* heddle_tensor_shape, in kernels/include/heddle/tensor.h. */
struct placed_shape {
  heddle_shape axes;
  uint64_t offset;
};

#define SHAPE_FORMAT "%" PRIu64 "x%" PRIu64 "x%" PRIu64 "x%" PRIu64
#define SHAPE_AXES(shape) (shape).n, (shape).h, (shape).w, (shape).c

static bool is_pair(const heddle_argument_info *data, const heddle_argument_info *shape) {
  size_t length = strlen(data->name);
  return (data->kind == HEDDLE_ARGUMENT_GLOBAL || data->kind == HEDDLE_ARGUMENT_IMAGE) &&
         shape->kind == HEDDLE_ARGUMENT_VALUE &&
         strcmp(shape->type->name, "heddle_tensor_shape") == 0 &&
         strncmp(shape->name, data->name, length) == 0 &&
         strcmp(shape->name + length, "_shape") == 0;
}

bool tensors_recognise(struct arena *arena, const Hd__Kernel *kernel,
                       heddle_argument_info *const *arguments) {
  for (size_t i = 0; i + 1 < kernel->n_arguments; i++) {
    heddle_argument_info *data = arguments[i];
    if (!is_pair(data, arguments[i + 1]))
      continue;
    bool is_const = kernel->arguments[i]->is_const;
    data->tensor = HEDDLE_TENSOR_DATA;
    arguments[i + 1]->tensor = HEDDLE_TENSOR_SHAPE;
    data->declaration = data->image
                            ? arena_format(arena, "HEDDLE_IMAGE_TENSOR(%s, %s)",
                                           is_const ? "read_only" : "write_only", data->name)
                            : arena_format(arena, "HEDDLE_TENSOR(%s%s, %s)",
                                           is_const ? "const " : "", data->type->name, data->name);
    if (!data->declaration)
      return false;
  }
  return true;
}

/* The elements or pixels up to the tensor's end. False if 64 bits cannot count them. */
static bool find_end(const struct placed_shape *shape, bool in_pixels, uint64_t *end) {
  const heddle_shape *axes = &shape->axes;
  *end = in_pixels ? (axes->c - 1) / PIXEL_CHANNELS + 1 : axes->c;
  return !__builtin_mul_overflow(*end, axes->w, end) &&
         !__builtin_mul_overflow(*end, axes->h, end) &&
         !__builtin_mul_overflow(*end, axes->n, end) &&
         !__builtin_add_overflow(*end, shape->offset, end);
}

static heddle_status count_pixels(const char *name, const heddle_shape *axes,
                                  const heddle_buffer *data, uint64_t *pixels) {
  const heddle_format_info *format;
  TRY(heddle_format_describe(image_of(data)->format, &format));
  if (MIN(axes->c, PIXEL_CHANNELS) > strlen(format->channels))
    return fail(HEDDLE_INVALID,
                "tensor '%s' has %" PRIu64 " channels, too many for an image of format %s", name,
                axes->c, format->name);
  *pixels = data->info.bytes / format->pixel_bytes;
  return HEDDLE_OK;
}

/* `data` may be NULL. For an image argument it is an image. */
static heddle_status check_fit(const heddle_argument_info *argument,
                               const struct placed_shape *shape, const heddle_buffer *data) {
  const heddle_shape *axes = &shape->axes;
  uint64_t end;
  if (!axes->n || !axes->h || !axes->w || !axes->c)
    return fail(HEDDLE_INVALID,
                "tensor '%s' has the shape " SHAPE_FORMAT ", but every axis must be at least 1",
                argument->name, SHAPE_AXES(*axes));
  if (!find_end(shape, argument->image, &end))
    return fail(HEDDLE_INVALID,
                "tensor '%s' of shape " SHAPE_FORMAT " at offset %" PRIu64 " overruns any buffer",
                argument->name, SHAPE_AXES(*axes), shape->offset);
  if (!data)
    return HEDDLE_OK;
  uint64_t room = data->info.bytes / MAX(argument->type->size, 1);
  if (argument->image)
    TRY(count_pixels(argument->name, axes, data, &room));
  if (end > room)
    return fail(HEDDLE_INVALID,
                "tensor '%s' of shape " SHAPE_FORMAT " at offset %" PRIu64
                " overruns its %s: it needs %" PRIu64 " %s, and there are %" PRIu64,
                argument->name, SHAPE_AXES(*axes), shape->offset,
                argument->image ? "image" : "buffer", end, argument->image ? "pixels" : "elements",
                room);
  return HEDDLE_OK;
}

heddle_status tensor_check_data(const heddle_kernel *kernel, uint32_t index,
                                const heddle_buffer *data) {
  const heddle_argument_info *argument = kernel->info->arguments[index];
  if (argument->tensor != HEDDLE_TENSOR_DATA)
    return HEDDLE_OK;
  if (!data)
    return fail(HEDDLE_INVALID, "tensor '%s' needs data, and cannot be null", argument->name);
  const struct placed_shape *shape = kernel->bindings[index + 1].value;
  return shape ? check_fit(argument, shape, data) : HEDDLE_OK;
}

heddle_status tensor_check_value(const heddle_kernel *kernel, uint32_t index, const void *value,
                                 size_t bytes) {
  if (kernel->info->arguments[index]->tensor != HEDDLE_TENSOR_SHAPE)
    return HEDDLE_OK;
  const heddle_argument_info *argument = kernel->info->arguments[index - 1];
  struct placed_shape shape;
  if (bytes != sizeof shape)
    return fail(HEDDLE_INVALID, "the shape of tensor '%s' has %zu bytes, not %zu", argument->name,
                sizeof shape, bytes);
  memcpy(&shape, value, sizeof shape);
  return check_fit(argument, &shape, kernel->bindings[index - 1].buffer);
}

/* Needs no lock. */
static heddle_status check_is_tensor(const heddle_kernel *kernel, uint32_t index) {
  if (index >= kernel->info->argument_count)
    return kernel_check_kind(kernel, index, HEDDLE_ARGUMENT_GLOBAL);
  const heddle_argument_info *argument = kernel->info->arguments[index];
  if (argument->tensor != HEDDLE_TENSOR_DATA)
    return kernel_blame(kernel, fail(HEDDLE_INVALID,
                                     "argument '%s' is not a tensor: declare it with HEDDLE_TENSOR",
                                     argument->name));
  return HEDDLE_OK;
}

heddle_status heddle_set_tensor_at(heddle_kernel *kernel, uint32_t index,
                                   const heddle_tensor *tensor) {
  heddle_tensor known;
  REQUIRE(kernel);
  REQUIRE(tensor);
  TRY(OPTIONS_READ(heddle_tensor, &known, tensor));
  REQUIRE(tensor->data);
  ENTER(kernel->object.connection);
  TRY(check_is_tensor(kernel, index));
  TRY(object_check(entered, known.data, "tensor's data"));
  const heddle_argument_info *argument = kernel->info->arguments[index];
  if (argument->image)
    TRY(image_argument_check_type(kernel, index, known.data));
  struct placed_shape shape = {known.shape, known.offset};
  TRY(check_fit(argument, &shape, known.data));
  TRY(kernel_bind_value(kernel, index + 1, &shape, sizeof shape));
  kernel_bind_buffer(kernel, index, known.data);
  return HEDDLE_OK;
}

heddle_status heddle_set_tensor_shape_at(heddle_kernel *kernel, uint32_t index,
                                         const heddle_shape *shape, uint64_t offset) {
  REQUIRE(kernel);
  REQUIRE(shape);
  TRY(check_is_tensor(kernel, index));
  struct placed_shape placed = {*shape, offset};
  return heddle_set_bytes_at(kernel, index + 1, &placed, sizeof placed);
}

heddle_status heddle_set_tensor_data_at(heddle_kernel *kernel, uint32_t index,
                                        heddle_buffer *data) {
  REQUIRE(kernel);
  REQUIRE(data);
  TRY(check_is_tensor(kernel, index));
  return kernel->info->arguments[index]->image ? heddle_set_image_at(kernel, index, data)
                                               : heddle_set_buffer_at(kernel, index, data);
}

heddle_status heddle_set_tensor(heddle_kernel *kernel, const char *name,
                                const heddle_tensor *tensor) {
  uint32_t index;
  TRY(heddle_argument_index(kernel, name, &index));
  return heddle_set_tensor_at(kernel, index, tensor);
}

heddle_status heddle_set_tensor_shape(heddle_kernel *kernel, const char *name,
                                      const heddle_shape *shape, uint64_t offset) {
  uint32_t index;
  TRY(heddle_argument_index(kernel, name, &index));
  return heddle_set_tensor_shape_at(kernel, index, shape, offset);
}

heddle_status heddle_set_tensor_data(heddle_kernel *kernel, const char *name, heddle_buffer *data) {
  uint32_t index;
  TRY(heddle_argument_index(kernel, name, &index));
  return heddle_set_tensor_data_at(kernel, index, data);
}
