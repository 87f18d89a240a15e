#include "data/dtype.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "data/scalar.h"
#include "proto/base/alloc.h"
#include "support/failure.h"
#include "support/quantity.h"

enum { MAX_FIELD_RANK = 8 };

static bool too_large(void) {
  return REFUSE("one element may hold at most %d numbers in %d bytes", MAX_ITEM_NUMBERS,
                MAX_ITEM_BYTES);
}

static bool within_limits(const struct dtype *dtype) {
  return (dtype->numbers <= MAX_ITEM_NUMBERS && dtype->bytes <= MAX_ITEM_BYTES) || too_large();
}

struct dtype dtype_scalar(heddle_scalar scalar) {
  return (struct dtype){
      .kind = DTYPE_SCALAR, .scalar = scalar, .bytes = scalar_traits(scalar)->bytes, .numbers = 1};
}

bool dtype_repeat(struct dtype *dtype, uint64_t count) {
  if (count > MAX_ITEM_BYTES)
    return too_large();
  struct dtype *item = xalloc(1, sizeof *item);
  *item = *dtype;
  *dtype = (struct dtype){.kind = DTYPE_ARRAY,
                          .bytes = item->bytes * count,
                          .numbers = item->numbers * count,
                          .count = count,
                          .parts = item};
  return within_limits(dtype);
}

/* "<f4": a byte order, a kind and a size. */
static bool parse_type_code(const char *code, struct dtype *dtype) {
  const char *kind = code + (*code && strchr("<>|=", *code));
  if (*kind == 'O')
    return REFUSE("it holds Python objects; save an array of numbers instead");
  uint64_t bytes = 0;
  bool sized = *kind && count_parse(kind + 1, &bytes);
  if (sized && *kind == 'V') {
    dtype->bytes = bytes;
    return within_limits(dtype);
  }
  bool is_complex = *kind == 'c' && bytes % 2 == 0;
  heddle_scalar scalar = is_complex ? scalar_find(SCALAR_REAL, bytes / 2)
                                    : scalar_find((enum scalar_kind)kind[0], bytes);
  if (scalar == HEDDLE_SCALAR_NONE)
    return REFUSE("dtype '%.20s' is not a bool, an integer or a float of up to 64 bits", code);
  *dtype = dtype_scalar(scalar);
  dtype->big_endian = *code == '>' && dtype->bytes > 1;
  if (is_complex && !dtype_repeat(dtype, 2))
    return false;
  dtype->is_complex = is_complex;
  return true;
}

static bool malformed_field(void) {
  return REFUSE("a field of the dtype is not (name, type) or (name, type, shape)");
}

static bool apply_field_shape(const struct literal *shape, struct dtype *field) {
  if (shape->kind == LITERAL_INTEGER)
    return dtype_repeat(field, shape->number);
  if (shape->kind != LITERAL_SEQUENCE || shape->count > MAX_FIELD_RANK)
    return malformed_field();
  for (size_t axis = shape->count; axis-- > 0;) {
    if (shape->items[axis].kind != LITERAL_INTEGER)
      return malformed_field();
    if (!dtype_repeat(field, shape->items[axis].number))
      return false;
  }
  return true;
}

/* The lanes of a record like pyopencl.cltypes.float4, or 0 for any other. Its fields are s0, s1 and
 * so on, the first has the title x, and a vector of three has a fourth field, padding0. */
static uint64_t count_vector_lanes(const struct literal *descr, const struct dtype *record) {
  if (record->count < 2 || record->count != descr->count ||
      descr->items[0].items[0].kind != LITERAL_SEQUENCE)
    return 0;
  for (uint64_t i = 0; i < record->count; i++) {
    const struct dtype *field = &record->parts[i];
    AUTO_FREE char *name = xformat("s%" PRIu64, i);
    if (field->kind != DTYPE_SCALAR || field->scalar != record->parts->scalar ||
        field->big_endian != record->parts->big_endian)
      return 0;
    if (strcmp(field->name, name) != 0)
      return i == 3 && record->count == 4 && strcmp(field->name, "padding0") == 0 ? 3 : 0;
  }
  return record->count;
}

/* Within an array, a vector of three shows its unused lane, as a kernel's does (data/fields.h). */
static bool parse_type(const struct literal *descr, bool in_array, struct dtype *dtype);

static bool parse_field(const struct literal *entry, struct dtype *field) {
  if (entry->kind != LITERAL_SEQUENCE || entry->count < 2 || entry->count > 3)
    return malformed_field();
  const struct literal *name = &entry->items[0];
  if (name->kind == LITERAL_SEQUENCE && name->count == 2)
    name = &name->items[1]; /* (title, name) */
  if (name->kind != LITERAL_STRING)
    return malformed_field();
  if (!parse_type(&entry->items[1], entry->count == 3, field) ||
      (entry->count == 3 && !apply_field_shape(&entry->items[2], field)))
    return FAILED_IN("field '%.40s'", name->text);
  field->name = xstrdup(name->text);
  return true;
}

static bool parse_record(const struct literal *descr, struct dtype *record) {
  record->kind = DTYPE_RECORD;
  record->parts = xalloc(descr->count, sizeof *record->parts);
  for (size_t i = 0; i < descr->count; i++) {
    struct dtype *field = &record->parts[record->count++];
    if (!parse_field(&descr->items[i], field))
      return false;
    field->offset = record->bytes;
    record->bytes += field->bytes;
    record->numbers += field->numbers;
    if (!within_limits(record))
      return false;
    if (field->numbers == 0)
      dtype_clear(&record->parts[--record->count]);
  }
  return true;
}

static bool parse_type(const struct literal *descr, bool in_array, struct dtype *dtype) {
  *dtype = (struct dtype){0};
  if (descr->kind == LITERAL_STRING)
    return parse_type_code(descr->text, dtype);
  if (descr->kind != LITERAL_SEQUENCE)
    return REFUSE("the dtype is neither a type code nor a list of fields");
  if (!parse_record(descr, dtype))
    return false;
  uint64_t lanes = count_vector_lanes(descr, dtype);
  if (!lanes)
    return true;
  AUTO(dtype_clear) struct dtype record = *dtype;
  *dtype = dtype_scalar(record.parts->scalar);
  dtype->big_endian = record.parts->big_endian;
  bool repeated = dtype_repeat(dtype, in_array ? record.count : lanes);
  dtype->bytes = record.bytes;
  return repeated;
}

bool dtype_parse(const struct literal *descr, struct dtype *dtype) {
  return parse_type(descr, false, dtype);
}

void dtype_clear(struct dtype *dtype) {
  uint64_t parts = dtype->kind == DTYPE_ARRAY ? 1 : dtype->count;
  for (uint64_t i = 0; i < parts; i++)
    dtype_clear(&dtype->parts[i]);
  free(dtype->parts);
  free(dtype->name);
  *dtype = (struct dtype){0};
}
