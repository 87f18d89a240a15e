#include "daemon/worker/query/format.h"

#include "proto/base/real_text.h"
#include "proto/base/text.h"

#include <inttypes.h>

/* What is shown of one array, and of all the arrays in one value. */
enum { MAX_ELEMENTS = 64, MAX_PARTS = 1024 };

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
static void print_indices(const struct printer *printer, struct address address, uint64_t size) {
  const Hd__Resumable *map = printer->symbols->map;
  const struct type *type = &void_type;
  for (size_t i = 0; i < map->n_variables && type == &void_type; i++)
    if (map->variables[i]->object == address.object)
      type = &printer->symbols->types[map->variables[i]->type];
  for (; type->kind == TYPE_ARRAY && type->element->size > size; type = type->element) {
    int64_t row = element_index(address.offset, type->element->size);
    text_format(printer->text, "[%" PRId64 "]", row);
    address.offset -= (uint64_t)row * type->element->size;
  }
  text_format(printer->text, "[%" PRId64 "]", element_index(address.offset, size));
}

static void print_pointer(const struct printer *printer, datum pointer) {
  const Hd__Resumable *map = printer->symbols->map;
  struct address address = address_of_pointer(pointer);
  if (!address.object || address.object >= map->n_objects) {
    text_format(printer->text, pointer ? "0x%" PRIx64 : "NULL", pointer);
    return;
  }
  const Hd__Object *object = map->objects[address.object];
  const Hd__Type *element = object_element(map, object);
  uint64_t size = element ? element->size : 1;
  int64_t index = element_index(address.offset, size);
  uint64_t rest = address.offset - (uint64_t)index * size;
  bool is_single = element && object->space != HD__OBJECT__SPACE__BUFFER && object->size == size;
  text_format(printer->text, "%s%s%s", rest ? "(char *)" : "", index || is_single ? "&" : "",
              object_name(object));
  if (index)
    print_indices(printer, address, size);
  if (rest)
    text_format(printer->text, " + %" PRIu64, rest);
}

static Hd__CellKind print_status(struct bytes *text, datum status) {
  if (status <= LAST_EMPTY)
    return HD__CELL_KIND__CELL_EMPTY;
  text_add(text, status_text(status));
  return HD__CELL_KIND__CELL_ERROR;
}

static Hd__CellKind print_part(const struct printer *printer, const struct type *type,
                               struct address address, size_t *parts);

static void print_array(const struct printer *printer, const struct type *type,
                        struct address address, size_t *parts) {
  text_add(printer->text, "[");
  for (uint64_t i = 0; i < type->count; i++, address.offset += type->element->size) {
    text_add(printer->text, i ? ", " : "");
    if (i == MAX_ELEMENTS || *parts >= MAX_PARTS) {
      text_add(printer->text, "...");
      break;
    }
    print_part(printer, type->element, address, parts);
  }
  text_add(printer->text, "]");
}

static void print_record(const struct printer *printer, const Hd__Type *record,
                         struct address address, size_t *parts) {
  text_add(printer->text, "{");
  for (size_t i = 0; i < record->n_members; i++) {
    const Hd__Member *member = record->members[i];
    text_add(printer->text, i ? ", " : "");
    if (*parts >= MAX_PARTS) {
      text_add(printer->text, "...");
      break;
    }
    if (*member->name)
      text_format(printer->text, "%s: ", member->name);
    print_part(printer, &printer->symbols->types[member->type],
               (struct address){address.object, address.offset + member->offset}, parts);
  }
  text_add(printer->text, "}");
}

static Hd__CellKind print_part(const struct printer *printer, const struct type *type,
                               struct address address, size_t *parts) {
  ++*parts;
  if (type->kind == TYPE_OPAQUE) {
    text_format(printer->text, "<%s>", type->name);
    return HD__CELL_KIND__CELL_TEXT;
  }
  if (type->kind == TYPE_ARRAY || type->kind == TYPE_STRUCT) {
    enum status status = memory_read(printer->reader, address, NULL, 0);
    if (status)
      return print_status(printer->text, status);
    if (type->kind == TYPE_ARRAY)
      print_array(printer, type, address, parts);
    else
      print_record(printer, type->declaration, address, parts);
    return HD__CELL_KIND__CELL_COMPOUND;
  }
  datum lanes[MAX_LANES] = {0};
  enum status status = HAS_VALUE;
  unsigned size = scalar_size(type->scalar);
  for (unsigned i = 0; i < type->lanes && !status; i++, address.offset += size) {
    status = memory_read(printer->reader, address, &lanes[i], size);
    lanes[i] = datum_wrap(type->scalar, lanes[i]);
  }
  return print_value(printer, type, status, lanes);
}

Hd__CellKind print_stored(const struct printer *printer, const struct type *type,
                          struct address address) {
  return print_part(printer, type, address, &(size_t){0});
}

Hd__CellKind print_value(const struct printer *printer, const struct type *type, datum status,
                         const datum *lanes) {
  if (status && type->kind != TYPE_OPAQUE)
    return print_status(printer->text, status);
  if (type->kind == TYPE_POINTER || type->kind == TYPE_TEXT) {
    if (type->kind == TYPE_POINTER)
      print_pointer(printer, *lanes);
    else
      text_add(printer->text, printer->symbols->texts[*lanes]);
    return HD__CELL_KIND__CELL_TEXT;
  }
  if (type->kind != TYPE_NUMBER)
    return print_stored(printer, type, address_of_pointer(*lanes));
  if (type->lanes == 1)
    return print_lane(printer->text, type, *lanes);
  for (unsigned i = 0; i < type->lanes; i++) {
    text_add(printer->text, i ? ", " : "(");
    print_lane(printer->text, type, lanes[i]);
  }
  text_add(printer->text, ")");
  return HD__CELL_KIND__CELL_COMPOUND;
}

Hd__CellKind print_result(struct bytes *text, const struct batch *batch, size_t index,
                          const struct type *type, const struct results *results) {
  datum lanes[MAX_LANES] = {0};
  for (unsigned i = 0; i < type->lanes; i++)
    lanes[i] = results->outputs[i][index];
  struct printer printer = {
      batch->symbols, {batch->debuggee, batch->slot[index], batch->local[index]}, text};
  return print_value(&printer, type, results->status[index], lanes);
}
