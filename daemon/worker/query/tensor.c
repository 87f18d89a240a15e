#include "daemon/worker/query/tensor.h"

#include "daemon/worker/expr/tensors.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"

#include <inttypes.h>

static const char *shape_text(const uint64_t shape[TENSOR_MEMBERS], struct arena *arena) {
  struct bytes text = {0};
  for (size_t axis = 0; axis < TENSOR_AXES; axis++)
    text_format(&text, "%s%" PRIu64, axis ? "x" : "", shape[axis]);
  if (shape[TENSOR_OFFSET])
    text_format(&text, " at %" PRIu64, shape[TENSOR_OFFSET]);
  return text_finish(&text, arena);
}

bool value_of_tensor(const struct batch *thread, const Hd__Variable *data, struct arena *arena,
                     struct value *tensor) {
  static const struct type in_image = {.kind = TYPE_OPAQUE, .name = "tensor", .lanes = 1};
  const Hd__Variable *stored = tensor_shape_of(thread->symbols, data);
  if (!stored)
    return false;
  struct value pointer = value_of_variable(thread, data);
  const struct type *element = pointer.type->element;
  bool in_buffer = pointer.type->kind == TYPE_POINTER && element->kind != TYPE_OPAQUE;
  uint64_t shape[TENSOR_MEMBERS];
  if (memory_read(pointer.reader, (struct address){stored->object, 0}, shape, sizeof shape) ||
      (in_buffer && pointer.status))
    return false;

  *tensor = (struct value){pointer.symbols, pointer.reader, &in_image,
                           .tensor_shape = shape_text(shape, arena)};
  if (in_buffer) {
    struct type array = {.kind = TYPE_ARRAY,
                         .name = must(arena_format(arena, "tensor of %s", element->name)),
                         .lanes = 1,
                         .count = shape[0] * shape[1] * shape[2] * shape[3],
                         .element = element};
    tensor->type = must(arena_copy(arena, &array, sizeof array));
    tensor->address = address_of_pointer(pointer.lanes[0]);
    tensor->address.offset += shape[TENSOR_OFFSET] * element->size;
  }
  return true;
}
