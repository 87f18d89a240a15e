#include "data/fields.h"

#include <inttypes.h>
#include <stdio.h>

#include "data/scalar.h"
#include "proto/base/alloc.h"

/* One list of fields being written. */
struct list {
  FILE *stream;
  uint64_t covered; /* bytes that its entries account for */
  bool started;
};

static void write_record(FILE *stream, const heddle_type *type);

static bool is_aggregate(const heddle_type *type) {
  return type->kind == HEDDLE_TYPE_STRUCT || type->kind == HEDDLE_TYPE_UNION;
}

static void begin_entry(struct list *list, const char *name) {
  fprintf(list->stream, "%s('%s', ", list->started ? ", " : "", name);
  list->started = true;
}

static void pad_to(struct list *list, uint64_t offset) {
  if (offset <= list->covered)
    return;
  begin_entry(list, "");
  fprintf(list->stream, "'|V%" PRIu64 "')", offset - list->covered);
  list->covered = offset;
}

static void write_shape(FILE *stream, const heddle_type *type, uint64_t lanes) {
  if (type->kind != HEDDLE_TYPE_ARRAY && lanes == 1)
    return;
  fputs(", (", stream);
  for (; type->kind == HEDDLE_TYPE_ARRAY; type = type->element)
    fprintf(stream, "%" PRIu64 ",", type->count);
  if (lanes > 1)
    fprintf(stream, "%" PRIu64 ",", lanes);
  fputc(')', stream);
}

static void write_field(struct list *list, const char *name, const heddle_type *type,
                        uint64_t offset) {
  const heddle_type *item = type;
  while (item->kind == HEDDLE_TYPE_ARRAY)
    item = item->element;
  if (item->kind == HEDDLE_TYPE_OPAQUE || type->size == 0)
    return;
  pad_to(list, offset);
  begin_entry(list, name);
  list->covered = offset + type->size;
  uint64_t lanes = 1;
  if (is_aggregate(item)) {
    write_record(list->stream, item);
  } else {
    const struct scalar_traits *traits = scalar_traits(item->scalar);
    fprintf(list->stream, "'%c%c%zu'", traits->bytes > 1 ? '<' : '|', traits->kind, traits->bytes);
    /* A subarray has no gaps, so vectors of three within an array show their unused lane. */
    lanes = item != type && item->count == 3 ? 4 : item->count;
    if (item == type)
      list->covered = offset + lanes * traits->bytes;
  }
  write_shape(list->stream, type, lanes);
  fputc(')', list->stream);
}

static uint64_t largest_member(const heddle_type *type) {
  uint64_t largest = 0;
  for (uint64_t i = 1; i < type->count; i++)
    if (type->members[i]->type->size > type->members[largest]->type->size)
      largest = i;
  return largest;
}

static void write_members(struct list *list, const heddle_type *type, uint64_t offset) {
  for (uint64_t i = 0; i < type->count; i++) {
    const heddle_member *member = type->members[i];
    if (type->kind == HEDDLE_TYPE_UNION && i != largest_member(type))
      continue;
    if (!*member->name && is_aggregate(member->type))
      write_members(list, member->type, offset + member->offset);
    else
      write_field(list, member->name, member->type, offset + member->offset);
  }
}

static void write_record(FILE *stream, const heddle_type *type) {
  struct list list = {.stream = stream};
  fputc('[', stream);
  if (is_aggregate(type))
    write_members(&list, type, 0);
  else
    write_field(&list, "items", type, 0);
  pad_to(&list, type->size);
  fputc(']', stream);
}

char *fields_describe(const heddle_type *type) {
  char *text = NULL;
  size_t length = 0;
  FILE *stream = must(open_memstream(&text, &length));
  write_record(stream, type);
  fclose(stream);
  return must(text);
}
