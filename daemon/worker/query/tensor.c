#include "daemon/worker/query/tensor.h"

#include "daemon/worker/expr/tensors.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"

#include <inttypes.h>

enum { SHOWN_ELEMENTS = 8 };

static void print_elements(const struct printer *printer, const struct type *element, datum pointer,
                           const uint64_t shape[TENSOR_MEMBERS]) {
  uint64_t length = shape[0] * shape[1] * shape[2] * shape[3];
  struct address address = address_of_pointer(pointer);
  address.offset += shape[TENSOR_OFFSET] * element->size;
  text_add(printer->text, " [");
  for (uint64_t i = 0; i < length && i < SHOWN_ELEMENTS; i++, address.offset += element->size) {
    text_add(printer->text, i ? ", " : "");
    print_stored(printer, element, address);
  }
  text_add(printer->text, length > SHOWN_ELEMENTS ? ", ...]" : "]");
}

const char *print_tensor(const struct printer *printer, const Hd__Variable *data,
                         struct arena *arena) {
  const Hd__Variable *stored = tensor_shape_of(printer->symbols, data);
  const struct type *type = &printer->symbols->types[data->type];
  bool in_buffer = type->kind == TYPE_POINTER && type->element->kind != TYPE_OPAQUE;
  uint64_t shape[TENSOR_MEMBERS];
  datum pointer = POINTER_TO(data->object);
  if (!stored ||
      memory_read(printer->reader, (struct address){stored->object, 0}, shape, sizeof shape) ||
      (in_buffer && !data->is_address &&
       memory_read(printer->reader, (struct address){data->object, 0}, &pointer, sizeof pointer)))
    return NULL;
  for (size_t axis = 0; axis < TENSOR_AXES; axis++)
    text_format(printer->text, "%s%" PRIu64, axis ? "x" : "", shape[axis]);
  if (shape[TENSOR_OFFSET])
    text_format(printer->text, " at %" PRIu64, shape[TENSOR_OFFSET]);
  if (!in_buffer)
    return "tensor";
  print_elements(printer, type->element, pointer, shape);
  return must(arena_format(arena, "tensor of %s", type->element->name));
}
