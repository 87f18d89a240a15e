#include "daemon/worker/query/format.h"

#include "proto/base/real_text.h"
#include "proto/base/text.h"

#include <inttypes.h>

static void print_integer(struct bytes *text, uint64_t magnitude, bool negative) {
  char digits[24], *first = digits + sizeof digits;
  do
    *--first = (char)('0' + magnitude % 10);
  while (magnitude /= 10);
  if (negative)
    *--first = '-';
  text_append(text, first, (size_t)(digits + sizeof digits - first));
}

Hd__CellKind print_scalar(struct bytes *text, enum scalar scalar, datum value) {
  if (scalar == BOOL) {
    text_add(text, value ? "true" : "false");
    return HD__CELL_KIND__CELL_BOOL;
  }
  if (is_real(scalar)) {
    char digits[REAL_TEXT_BYTES];
    real_format(datum_to_double(scalar, value), scalar_size(scalar), digits);
    text_add(text, digits);
    return HD__CELL_KIND__CELL_REAL;
  }
  bool negative = is_signed(scalar) && (int64_t)value < 0;
  print_integer(text, negative ? -value : value, negative);
  return HD__CELL_KIND__CELL_INTEGER;
}

/* A half that was widened to a float is shown as the half that it was. */
static Hd__CellKind print_lane(struct bytes *text, const struct type *type, datum value) {
  if (type == widened_half_type(type->lanes)) {
    double real = datum_to_double(F32, value);
    datum half = datum_from_double(F16, real);
    if (datum_to_double(F16, half) == real)
      return print_scalar(text, F16, half);
  }
  return print_scalar(text, type->scalar, value);
}

const char *object_name(const Hd__Object *object) {
  return *object->name ? object->name : "(unnamed)";
}

const Hd__Type *object_element(const Hd__Resumable *map, const Hd__Object *object) {
  const Hd__Type *element = object->element ? map->types[object->element - 1] : NULL;
  return element && element->size ? element : NULL;
}

int64_t element_index(uint64_t offset, uint64_t element_size) {
  int64_t bytes = (int64_t)offset, size = (int64_t)element_size;
  return bytes / size - (bytes % size < 0);
}

/* One for each dimension of the object's variable, down to elements of `size` bytes. */
static void print_indices(struct bytes *text, const struct symbols *symbols, struct address address,
                          uint64_t size) {
  const Hd__Resumable *map = symbols->map;
  const struct type *type = &void_type;
  for (size_t i = 0; i < map->n_variables && type == &void_type; i++)
    if (map->variables[i]->object == address.object)
      type = &symbols->types[map->variables[i]->type];
  for (; type->kind == TYPE_ARRAY && type->element->size > size; type = type->element) {
    int64_t row = element_index(address.offset, type->element->size);
    text_format(text, "[%" PRId64 "]", row);
    address.offset -= (uint64_t)row * type->element->size;
  }
  text_format(text, "[%" PRId64 "]", element_index(address.offset, size));
}

static void print_pointer(struct bytes *text, const struct symbols *symbols, datum pointer) {
  const Hd__Resumable *map = symbols->map;
  struct address address = address_of_pointer(pointer);
  if (!address.object || address.object >= map->n_objects) {
    text_format(text, pointer ? "0x%" PRIx64 : "NULL", pointer);
    return;
  }
  const Hd__Object *object = map->objects[address.object];
  const Hd__Type *element = object_element(map, object);
  uint64_t size = element ? element->size : 1;
  int64_t index = element_index(address.offset, size);
  uint64_t rest = address.offset - (uint64_t)index * size;
  bool is_single = element && object->space != HD__OBJECT__SPACE__BUFFER && object->size == size;
  text_format(text, "%s%s%s", rest ? "(char *)" : "", index || is_single ? "&" : "",
              object_name(object));
  if (index)
    print_indices(text, symbols, address, size);
  if (rest)
    text_format(text, " + %" PRIu64, rest);
}

Hd__CellKind print_leaf(struct bytes *text, const struct value *value) {
  const struct type *type = value->type;
  if (value->tensor_shape) {
    text_add(text, value->tensor_shape);
    return HD__CELL_KIND__CELL_COMPOUND;
  }
  if (type->kind == TYPE_OPAQUE) {
    text_format(text, "<%s>", type->name);
    return HD__CELL_KIND__CELL_TEXT;
  }
  if (value->status > LAST_EMPTY) {
    text_add(text, status_text(value->status));
    return HD__CELL_KIND__CELL_ERROR;
  }
  if (value->status)
    return HD__CELL_KIND__CELL_EMPTY;
  if (type->kind == TYPE_NUMBER)
    return print_lane(text, type, value->lanes[0]);
  if (type->kind == TYPE_POINTER)
    print_pointer(text, value->symbols, value->lanes[0]);
  else
    text_add(text, value->symbols->texts[value->lanes[0]]);
  return HD__CELL_KIND__CELL_TEXT;
}
