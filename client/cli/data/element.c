#include "data/element.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "data/fields.h"
#include "data/scalar.h"
#include "proto/base/alloc.h"
#include "support/failure.h"

enum { MAX_COLUMN_NAME = 255, MAX_LANES = 16 };

static char *item_name(const char *array, uint64_t index, uint64_t count) {
  if (*array)
    return xformat("%s[%" PRIu64 "]", array, index);
  return count <= 4 ? xformat("%c", "xyzw"[index]) : xformat("s%" PRIx64, index);
}

static bool add_columns(struct element *element, const struct dtype *dtype, const char *name,
                        uint64_t offset) {
  if (strlen(name) > MAX_COLUMN_NAME)
    return REFUSE("the member name '%.40s...' is longer than %d bytes", name, MAX_COLUMN_NAME);
  if (dtype->kind == DTYPE_SCALAR)
    element->columns[element->column_count++] =
        (struct column){xstrdup(name), offset, dtype->scalar, dtype->big_endian};
  for (uint64_t i = 0; i < dtype->count; i++) {
    bool is_array = dtype->kind == DTYPE_ARRAY;
    const struct dtype *part = &dtype->parts[is_array ? 0 : i];
    AUTO_FREE char *part_name = is_array ? item_name(name, i, dtype->count)
                                         : xformat("%s%s%s", name, *name ? "." : "", part->name);
    if (!add_columns(element, part, part_name,
                     offset + (is_array ? i * part->bytes : part->offset)))
      return false;
  }
  return true;
}

static bool list_columns(struct element *element) {
  if (element->dtype.numbers == 0)
    return REFUSE("its type holds no numbers");
  element->columns = xalloc(element->dtype.numbers, sizeof *element->columns);
  return add_columns(element, &element->dtype, "", 0);
}

bool element_from_descr(const struct literal *descr, struct element *element) {
  *element = (struct element){0};
  element->type_name = xstrdup(descr->kind == LITERAL_STRING ? descr->text : "records");
  return dtype_parse(descr, &element->dtype) && list_columns(element);
}

static bool read_fields(const heddle_layout *layout, struct element *element) {
  AUTO(literal_clear) struct literal descr = {0};
  if (!literal_parse(layout->fields, &descr) || !dtype_parse(&descr, &element->dtype))
    return FAILED_IN("type %s", element->type_name);
  if (!element_is_struct(element) || element->dtype.bytes != layout->element_bytes)
    return REFUSE("the fields of %s do not make up its %" PRIu64 " bytes", element->type_name,
                  layout->element_bytes);
  element->fields = xstrdup(layout->fields);
  return true;
}

static bool read_lanes(const heddle_layout *layout, struct element *element) {
  element->dtype = dtype_scalar(layout->scalar);
  if (layout->lanes > MAX_LANES)
    return REFUSE("type %s has more than %d lanes", element->type_name, MAX_LANES);
  if (layout->lanes > 1 && !dtype_repeat(&element->dtype, layout->lanes))
    return false;
  if (layout->element_bytes > MAX_ITEM_BYTES ||
      (layout->element_bytes && layout->element_bytes < element->dtype.bytes))
    return REFUSE("type %s cannot take %" PRIu64 " bytes", element->type_name,
                  layout->element_bytes);
  if (layout->element_bytes)
    element->dtype.bytes = layout->element_bytes;
  return true;
}

bool element_from_layout(const heddle_layout *layout, struct element *element) {
  bool named = layout && layout->type_name && *layout->type_name;
  *element = (struct element){.type_name = xstrdup(named ? layout->type_name : "bytes")};
  if (layout && layout->fields && *layout->fields)
    return read_fields(layout, element) && list_columns(element);
  if (layout && scalar_traits(layout->scalar))
    return read_lanes(layout, element) && list_columns(element);
  element->untyped = true;
  element->dtype = dtype_scalar(HEDDLE_UCHAR);
  return list_columns(element);
}

bool element_from_type(const heddle_type *type, struct element *element) {
  AUTO_FREE char *fields = NULL;
  heddle_layout layout = {.type_name = type->name, .element_bytes = type->size};
  if (type->kind == HEDDLE_TYPE_SCALAR || type->kind == HEDDLE_TYPE_VECTOR) {
    layout.scalar = type->scalar;
    layout.lanes = (uint32_t)type->count;
  } else if (type->kind != HEDDLE_TYPE_OPAQUE) {
    fields = fields_describe(type);
    layout.fields = fields;
  }
  return element_from_layout(&layout, element);
}

void element_clear(struct element *element) {
  for (size_t i = 0; i < element->column_count; i++)
    free(element->columns[i].name);
  free(element->columns);
  free(element->fields);
  free(element->type_name);
  dtype_clear(&element->dtype);
  *element = (struct element){0};
}

bool element_has_padding(const struct element *element) {
  uint64_t used = 0;
  for (size_t i = 0; i < element->column_count; i++)
    used += scalar_traits(element->columns[i].scalar)->bytes;
  return used != element->dtype.bytes;
}

bool element_same_memory(const struct element *a, const struct element *b) {
  if (a->dtype.bytes != b->dtype.bytes || a->column_count != b->column_count)
    return false;
  for (size_t i = 0; i < a->column_count; i++) {
    const struct column *left = &a->columns[i];
    const struct column *right = &b->columns[i];
    if (left->offset != right->offset || left->scalar != right->scalar ||
        left->big_endian != right->big_endian)
      return false;
  }
  return true;
}

heddle_layout element_layout(const struct element *element) {
  heddle_layout layout =
      HEDDLE_OPTIONS(heddle_layout, .type_name = element->type_name, .fields = element->fields,
                     .element_bytes = element->dtype.bytes, .lanes = 1);
  if (!element->untyped && !element_is_struct(element)) {
    layout.scalar = element->columns[0].scalar;
    layout.lanes = (uint32_t)element->column_count;
  }
  return layout;
}
