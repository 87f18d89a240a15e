#include "arguments/tensor_value.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "proto/base/alloc.h"
#include "proto/base/text.h"
#include "support/failure.h"
#include "support/quantity.h"

/* Fewer axes than four are those of a picture: HWC, HW or W. */
static bool to_nhwc(const struct shape *shape, heddle_shape *nhwc) {
  enum { TENSOR_RANK = 4 };
  if (shape->rank > TENSOR_RANK) {
    AUTO_FREE char *text = count_list_format(shape->axes, shape->rank, "x");
    return REFUSE("a tensor has at most 4 axes (NxHxWxC), but %s has %zu\n"
                  "give it another shape with tensor:NxHxWxC:VALUE",
                  text, shape->rank);
  }
  static const size_t first_axis[TENSOR_RANK + 1] = {[1] = 2, [2] = 1, [3] = 1};
  uint64_t axes[TENSOR_RANK] = {1, 1, 1, 1};
  memcpy(axes + first_axis[shape->rank], shape->axes, shape->rank * sizeof *axes);
  *nhwc = (heddle_shape){axes[0], axes[1], axes[2], axes[3]};
  return true;
}

static bool parse_stated(const heddle_argument_info *argument, const char *text,
                         struct tensor_value *value) {
  const char *end = strchrnul(text, ':');
  AUTO_FREE char *shape = xstrndup(text, (size_t)(end - text));
  char *plus = strchr(shape, '+');
  if (plus)
    *plus = '\0';
  if (!shape_parse(shape, &value->shape) || !to_nhwc(&value->shape, &(heddle_shape){0}) ||
      (plus && !count_parse(plus + 1, &value->offset)))
    return false;
  if (!*end && (plus || argument->image))
    return REFUSE("its data is missing, as in tensor:%s:@FILE", text);
  value->stated = true;
  value->contents = *end ? xstrdup(end + 1) : xformat("zeros:%s", shape);
  return true;
}

bool tensor_value_parse(const heddle_argument_info *argument, const char *text,
                        struct tensor_value *value) {
  const char *rest = text_after(text, "tensor:");
  *value = (struct tensor_value){.contents = rest ? NULL : xstrdup(text)};
  return !rest || parse_stated(argument, rest, value);
}

void tensor_value_clear(struct tensor_value *value) {
  free(value->contents);
}

static bool shape_of_image(const heddle_image *image, struct shape *shape) {
  const heddle_format_info *format = NULL;
  if (!library_ok(heddle_format_describe(image->format, &format)))
    return false;
  *shape = (struct shape){3, {image->extent[1], image->extent[0], strlen(format->channels)}};
  return true;
}

/* A kept buffer may hold the same numbers in vectors of another width. */
static bool shape_in_elements(const heddle_buffer_info *info, const struct element *wanted,
                              struct shape *shape) {
  AUTO(element_clear) struct element held = {0};
  if (!element_from_layout(info->layout, &held))
    return false;
  bool regrouped = !held.untyped && !wanted->untyped && held.dtype.bytes != wanted->dtype.bytes;
  *shape = shape_of_buffer(info->layout, regrouped ? &held : wanted, info->bytes);
  if (regrouped && held.column_count > 1)
    shape->axes[shape->rank++] = held.column_count;
  return !regrouped || shape_group(shape, wanted);
}

static bool reshape(const struct shape *shape, const struct element *element,
                    const heddle_buffer_info *info, heddle_buffer **buffer) {
  bool is_image = info->layout && info->layout->image;
  if (is_image || shape_count(shape) * element->dtype.bytes != info->bytes)
    return true;
  heddle_layout layout = element_layout(element);
  layout.rank = shape->rank;
  memcpy(layout.shape, shape->axes, sizeof layout.shape);
  return library_ok(heddle_buffer_slice(*buffer, 0, info->bytes, &layout, buffer));
}

bool tensor_value_bind(const struct tensor_value *value, heddle_kernel *kernel,
                       const heddle_argument_info *argument, const struct element *element,
                       heddle_buffer **buffer) {
  const heddle_buffer_info *info = NULL;
  struct shape shape = value->shape;
  heddle_shape nhwc;
  if (!*buffer)
    return REFUSE("a tensor cannot be null");
  if (!library_ok(heddle_buffer_describe(*buffer, &info)) ||
      !(value->stated || (argument->image ? shape_of_image(info->layout->image, &shape)
                                          : shape_in_elements(info, element, &shape))) ||
      !to_nhwc(&shape, &nhwc) || (value->stated && !reshape(&shape, element, info, buffer)))
    return false;
  heddle_tensor tensor =
      HEDDLE_OPTIONS(heddle_tensor, .data = *buffer, .shape = nhwc, .offset = value->offset);
  return library_ok(heddle_set_tensor_at(kernel, argument->index, &tensor));
}
