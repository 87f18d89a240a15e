/* Saying what a faulted thread tried, in the terms of the source. */
#include "daemon/inspect/queries.h"

#include "daemon/base/alloc.h"
#include "daemon/compiler/text.h"
#include "daemon/inspect/query/format.h"

#include <inttypes.h>

/* "1000 floats", "1 element of type struct point", "12 bytes". */
static void add_length(struct bytes *text, const Hd__Type *element, uint64_t bytes) {
  uint64_t count = element ? bytes / element->size : bytes;
  const char *plural = count == 1 ? "" : "s";
  if (element && element->kind != HD__TYPE__KIND__SCALAR)
    text_format(text, "%" PRIu64 " element%s of type %s", count, plural, element->name);
  else
    text_format(text, "%" PRIu64 " %s%s", count, element ? element->name : "byte", plural);
}

static void add_access(struct bytes *text, struct machine *machine, struct address address,
                       uint64_t access_bytes) {
  const Hd__Resumable *map = machine_facts(machine)->map;
  const Hd__Object *object = map->objects[address.object];
  const Hd__Type *element = object_element(map, object);
  const char *name = object_name(object);
  uint64_t size = machine_object_size(machine, address.object);
  int64_t index = element_index(address.offset, element ? element->size : 1);
  if (element && address.offset - (uint64_t)index * element->size + access_bytes > element->size)
    text_format(text, "%" PRIu64 " bytes at ", access_bytes);
  if (element)
    text_format(text, "%s[%" PRId64 "]", name, index);
  else
    text_format(text, "byte %" PRId64 " of %s", index, name);

  if (address.offset <= size && access_bytes <= size - address.offset) {
    text_add(text, ", through a pointer of another address space");
    return;
  }
  text_format(text, ", but %s has ", name);
  add_length(text, element, size);
}

char *queries_describe_fault(struct machine *machine, uint32_t slot, uint32_t thread,
                             struct arena *arena) {
  const Hd__Resumable *map = machine_facts(machine)->map;
  const Hd__Point *point = map->points[WORD_POINT(machine_words(machine, slot)[thread])];
  struct column column = machine_column(machine, slot, 0);
  cell pointer;
  memcpy(&pointer, column.base + thread * column.stride, sizeof pointer);
  struct address address = address_of_pointer(pointer);
  /* An index can be wild enough to carry into the object's number. */
  if (address.object && point->object)
    address = (struct address){point->object, pointer - POINTER_TO(point->object)};

  struct bytes text = {0};
  text_add(&text, point->writes ? "wrote " : "read ");
  if (!address.object)
    text_add(&text, "through a null pointer");
  else if (address.object >= map->n_objects)
    text_format(&text, "through a pointer to nothing, 0x%" PRIx64, pointer);
  else
    add_access(&text, machine, address, point->access_bytes);
  return text_finish(&text, arena);
}
