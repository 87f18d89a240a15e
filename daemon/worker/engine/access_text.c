#include "daemon/worker/engine/access_text.h"

#include "daemon/worker/query/format.h"
#include "proto/base/text.h"

#include <inttypes.h>

static const Hd__Resumable *map_of(const struct access *access) {
  return access->debuggee->facts->map;
}

const char *action_verb(uint32_t action) {
  return action == ACTION_READ ? "read" : action == ACTION_WRITE ? "wrote" : "atomically changed";
}

char lane_letter(uint64_t lanes, uint64_t lane) {
  return (lanes > 4 ? "0123456789abcdef" : "xyzw")[lane];
}

/* An access with one target is checked against that, even if `set` has changed its pointer. */
struct address access_locate(const struct access *access, uint64_t pointer) {
  struct address address = address_of_pointer(pointer);
  uint32_t target = access->site->object;
  return address.object && target ? (struct address){target, pointer - POINTER_TO(target)}
                                  : address;
}

const char *access_object_name(const struct access *access, uint64_t pointer) {
  uint64_t object = access_locate(access, pointer).object;
  return object_name(map_of(access)->objects[object < map_of(access)->n_objects ? object : 0]);
}

/* The type of the variable that is the whole object; NULL for an argument that points to it. */
static const Hd__Type *declared_type(const Hd__Resumable *map, uint64_t object) {
  for (size_t i = 0; i < map->n_variables; i++)
    if (map->variables[i]->object == object)
      return map->variables[i]->is_address ? NULL : map->types[map->variables[i]->type];
  return NULL;
}

/* Narrows the type and the offset to the part that holds all the bytes. False if none does. */
static bool add_part(struct bytes *text, const struct access *access, const Hd__Type **type,
                     uint64_t *offset, uint64_t bytes) {
  const Hd__Type *whole = *type;
  if (whole->kind == HD__TYPE__KIND__VECTOR && bytes * whole->count <= whole->size) {
    uint64_t lane = *offset / (whole->size / (whole->count == 3 ? 4 : whole->count));
    text_format(text, whole->count > 4 ? ".s%c" : ".%c", lane_letter(whole->count, lane));
    return false;
  }
  if (whole->kind == HD__TYPE__KIND__ARRAY) {
    *type = map_of(access)->types[whole->element];
    if (!(*type)->size || bytes > (*type)->size)
      return false;
    text_format(text, "[%" PRIu64 "]", *offset / (*type)->size);
    *offset %= (*type)->size;
    return true;
  }
  for (size_t i = 0; whole->kind == HD__TYPE__KIND__STRUCT && i < whole->n_members; i++) {
    const Hd__Member *member = whole->members[i];
    *type = map_of(access)->types[member->type];
    if (*offset < member->offset || *offset - member->offset + bytes > (*type)->size)
      continue;
    text_format(text, "%s%s", *member->name ? "." : "", member->name);
    *offset -= member->offset;
    return true;
  }
  return false;
}

void access_add_place(struct bytes *text, const struct access *access, uint64_t pointer,
                      uint64_t bytes) {
  struct address address = access_locate(access, pointer);
  const Hd__Object *object = map_of(access)->objects[address.object];
  const Hd__Type *type = declared_type(map_of(access), address.object);
  text_add(text, object_name(object));
  if (!type && (type = object_element(map_of(access), object))) {
    text_format(text, "[%" PRIu64 "]", address.offset / type->size);
    address.offset %= type->size;
  }
  while (type && address.offset < type->size &&
         add_part(text, access, &type, &address.offset, bytes))
    ;
}

/* Whether the access stands for several places in the example's object. */
static bool has_span(const struct access *access) {
  uint64_t object = access_locate(access, access->pointer).object;
  struct address low = access_locate(access, access->low);
  struct address high = access_locate(access, access->high);
  return access->low != access->high && low.object == object && high.object == object &&
         IS_IN_REACH(low.offset) && IS_IN_REACH(high.offset);
}

void text_add_span(struct bytes *text, int64_t low, int64_t high) {
  text_format(text, "%" PRId64, low);
  if (high != low)
    text_format(text, "..%" PRId64, high);
}

/* Adds the index or the span of indices, in elements of that size. */
static void add_indices(struct bytes *text, const struct access *access, uint64_t size) {
  bool span = has_span(access);
  text_add_span(
      text, element_index(access_locate(access, span ? access->low : access->pointer).offset, size),
      element_index(access_locate(access, span ? access->high : access->pointer).offset, size));
}

void access_add_places(struct bytes *text, const struct access *access) {
  uint64_t number = access_locate(access, access->pointer).object;
  const Hd__Type *element = object_element(map_of(access), map_of(access)->objects[number]);
  const Hd__Type *declared = declared_type(map_of(access), number);
  bool flat = element && access->site->size >= element->size &&
              (!declared || (declared->kind == HD__TYPE__KIND__ARRAY &&
                             map_of(access)->types[declared->element] == element));
  if (flat) {
    text_format(text, "%s[", access_object_name(access, access->pointer));
    add_indices(text, access, element->size);
    text_add(text, "]");
  } else if (element && has_span(access)) {
    access_add_place(text, access, access->low, access->site->size);
    text_add(text, " to ");
    access_add_place(text, access, access->high, access->site->size);
  } else {
    access_add_place(text, access, access->pointer, access->site->size);
  }
}

/* "1000 floats", "1 element of type struct point", "12 bytes". */
static void add_length(struct bytes *text, const Hd__Type *element, uint64_t bytes) {
  uint64_t count = element ? bytes / element->size : bytes;
  const char *plural = count == 1 ? "" : "s";
  if (element && element->kind != HD__TYPE__KIND__SCALAR)
    text_format(text, "%" PRIu64 " element%s of type %s", count, plural, element->name);
  else
    text_format(text, "%" PRIu64 " %s%s", count, element ? element->name : "byte", plural);
}

void access_add_out_of_bounds(struct bytes *text, const struct access *access) {
  uint64_t pointer = access->pointer;
  uint64_t bytes = access->site->size;
  struct address address = access_locate(access, pointer);
  text_format(text, "%s ", action_verb(access->site->action));
  if (!address.object || address.object >= map_of(access)->n_objects) {
    text_format(text,
                address.object ? "through a pointer to nothing, 0x%" PRIx64
                               : "through a null pointer",
                pointer);
    return;
  }
  if (address.object == map_of(access)->stale_object) {
    text_add(text, "through a pointer that an earlier launch left in a program-scope variable; "
                   "only pointers to such variables and to constants outlast their launch");
    return;
  }
  const Hd__Type *element = object_element(map_of(access), map_of(access)->objects[address.object]);
  const char *name = access_object_name(access, pointer);
  if (!IS_IN_REACH(address.offset)) {
    text_format(text, "%lu TiB or more %s the start of %s", POINTER_REACH >> 40,
                (int64_t)address.offset < 0 ? "before" : "past", name);
  } else if (element) {
    uint64_t start = (uint64_t)element_index(address.offset, element->size) * element->size;
    if (address.offset - start + bytes > element->size)
      text_format(text, "%" PRIu64 " bytes at ", bytes);
    text_format(text, "%s[", name);
    add_indices(text, access, element->size);
    text_add(text, "]");
  } else {
    text_add(text, "byte ");
    add_indices(text, access, 1);
    text_format(text, " of %s", name);
  }
  uint64_t size = access->debuggee->object_size(access->debuggee, address.object);
  if (address.offset <= size && bytes <= size - address.offset) {
    text_add(text, ", through a pointer of another address space");
    return;
  }
  text_format(text, ", but %s has ", name);
  add_length(text, element, size);
}
