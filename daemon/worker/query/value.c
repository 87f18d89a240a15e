#include "daemon/worker/query/value.h"

/* Reads from an address what the type says is there, for the same thread as `other`. */
static struct value load_beside(const struct value *other, const struct type *type,
                                struct address address) {
  struct value value = {other->symbols, other->reader, type, .address = address};
  if (type->kind >= TYPE_ARRAY) {
    value.status = memory_read(value.reader, address, NULL, 0);
    return value;
  }
  unsigned size = scalar_size(type->scalar);
  for (unsigned i = 0; i < type->lanes && !value.status; i++, address.offset += size) {
    value.status = memory_read(value.reader, address, &value.lanes[i], size);
    value.lanes[i] = datum_wrap(type->scalar, value.lanes[i]);
  }
  return value;
}

static struct value blank_value(const struct batch *batch, size_t index, const struct type *type) {
  return (struct value){
      batch->symbols, {batch->debuggee, batch->slot[index], batch->local[index]}, .type = type};
}

struct value value_of_variable(const struct batch *thread, const Hd__Variable *variable) {
  struct value value = blank_value(thread, 0, &thread->symbols->types[variable->type]);
  if (!variable->is_address)
    return load_beside(&value, value.type, (struct address){variable->object, 0});
  value.lanes[0] = POINTER_TO(variable->object);
  return value;
}

struct value value_of_result(const struct batch *batch, size_t index, const struct type *type,
                             const struct results *results) {
  struct value value = blank_value(batch, index, type);
  value.status = (enum status)results->status[index];
  for (unsigned i = 0; i < type->lanes; i++)
    value.lanes[i] = results->outputs[i][index];
  if (type->kind >= TYPE_ARRAY && !value.status)
    return load_beside(&value, type, address_of_pointer(value.lanes[0]));
  return value;
}

/* ---- Parts ---- */

bool value_is_compound(const struct value *value) {
  const struct type *type = value->type;
  return !value->status &&
         (type->kind == TYPE_ARRAY || type->kind == TYPE_STRUCT || type->lanes > 1);
}

uint64_t value_part_count(const struct value *value) {
  const struct type *type = value->type;
  if (type->kind == TYPE_STRUCT)
    return type->declaration->n_members;
  return type->kind == TYPE_ARRAY ? type->count : type->lanes;
}

static struct value element_at(const struct value *value, struct address start, uint64_t index) {
  const struct type *element = value->type->element;
  return load_beside(value, element,
                     (struct address){start.object, start.offset + index * element->size});
}

struct value value_part(const struct value *value, uint64_t index) {
  const struct type *type = value->type;
  struct address address = value->address;
  if (type->kind == TYPE_ARRAY)
    return element_at(value, address, index);
  if (type->kind == TYPE_STRUCT) {
    const Hd__Member *member = type->declaration->members[index];
    address.offset += member->offset;
    return load_beside(value, &value->symbols->types[member->type], address);
  }
  bool is_widened = type == widened_half_type(type->lanes);
  return (struct value){value->symbols, value->reader,
                        is_widened ? widened_half_type(1) : number_type(type->scalar, 1),
                        .lanes = {value->lanes[index]}};
}

/* ---- Children ---- */

static uint64_t named_members(const struct symbols *symbols, const struct type *type);

/* How many of a struct's children one of its members accounts for. */
static uint64_t names_in(const struct symbols *symbols, const Hd__Member *member) {
  return *member->name ? 1 : named_members(symbols, &symbols->types[member->type]);
}

static uint64_t named_members(const struct symbols *symbols, const struct type *type) {
  uint64_t count = 0;
  for (size_t i = 0; type->kind == TYPE_STRUCT && i < type->declaration->n_members; i++)
    count += names_in(symbols, type->declaration->members[i]);
  return count;
}

static struct value named_member(const struct value *value, uint64_t index, const char **name) {
  Hd__Member *const *members = value->type->declaration->members;
  size_t at = 0;
  for (uint64_t names; index >= (names = names_in(value->symbols, members[at])); at++)
    index -= names;
  struct value member = value_part(value, at);
  *name = members[at]->name;
  return **name ? member : named_member(&member, index, name);
}

static uint64_t elements_in_reach(const struct value *pointer) {
  const struct type *element = pointer->type->element;
  struct debuggee *debuggee = pointer->reader.debuggee;
  struct address address = address_of_pointer(pointer->lanes[0]);
  if (element->kind == TYPE_OPAQUE || !element->size ||
      memory_read(pointer->reader, address, NULL, 0) != HAS_VALUE)
    return 0;
  return (debuggee->object_size(debuggee, address.object) - address.offset) / element->size;
}

uint64_t value_child_count(const struct value *value) {
  if (value->type->kind == TYPE_POINTER && !value->status)
    return elements_in_reach(value);
  if (!value_is_compound(value))
    return 0;
  return value->type->kind == TYPE_STRUCT ? named_members(value->symbols, value->type)
                                          : value_part_count(value);
}

bool value_is_indexed(const struct value *value) {
  return value->type->kind == TYPE_ARRAY || value->type->kind == TYPE_POINTER;
}

struct value value_child(const struct value *value, uint64_t index, const char **name) {
  static const char *const letters[] = {"x", "y", "z", "w"};
  static const char *const numbers[MAX_LANES] = {"s0", "s1", "s2", "s3", "s4", "s5", "s6", "s7",
                                                 "s8", "s9", "sa", "sb", "sc", "sd", "se", "sf"};
  if (value->type->kind == TYPE_POINTER)
    return element_at(value, address_of_pointer(value->lanes[0]), index);
  if (value->type->kind == TYPE_STRUCT)
    return named_member(value, index, name);
  if (value->type->kind == TYPE_NUMBER)
    *name = (value->type->lanes > COUNT(letters) ? numbers : letters)[index];
  return value_part(value, index);
}
