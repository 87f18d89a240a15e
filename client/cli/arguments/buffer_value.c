#include "arguments/buffer_value.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "arguments/value.h"
#include "data/data_file.h"
#include "data/generate.h"
#include "data/scalar.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"
#include "support/failure.h"
#include "support/quantity.h"

/* One number fills every lane of a vector. */
static bool parse_fill(const heddle_type *type, const char *text, struct buffer_value *value) {
  const struct element *element = &value->element;
  value->fill = xalloc(1, element->dtype.bytes);
  if (element->untyped)
    return scalar_parse(HEDDLE_UCHAR, text, value->fill);
  if (!element_is_vector(element) || !scalar_is_number(text))
    return value_parse(type, text, value->fill);
  for (size_t i = 0; i < element->column_count; i++)
    if (!scalar_parse(type->scalar, text, value->fill + element->columns[i].offset))
      return false;
  return true;
}

static bool parse_made(const heddle_type *type, const char *text, struct buffer_value *value) {
  bool fills = value->source == BUFFER_FILL;
  const char *end = strchrnul(text, fills ? ':' : '\0');
  AUTO_FREE char *shape = xstrndup(text, (size_t)(end - text));
  if (!shape_parse(shape, &value->shape) ||
      !shape_bytes(&value->shape, value->element.dtype.bytes, &value->bytes))
    return false;
  if (fills && !*end)
    return REFUSE("the value to fill with is missing, as in fill:%s:7", shape);
  return !fills || parse_fill(type, end + 1, value);
}

/* Reads OFFSET+BYTES:, and moves `*text` past it. */
static bool parse_slice(const char **text, struct buffer_value *value) {
  const char *end = strchrnul(*text, ':');
  AUTO_FREE char *range = xstrndup(*text, (size_t)(end - *text));
  uint64_t numbers[2] = {0, 0};
  size_t count = 0;
  if (!*end || !count_list_parse(range, "+", COUNT(numbers), numbers, &count) || !numbers[1])
    return REFUSE("give slice:OFFSET+BYTES:VALUE, as in slice:128+64:same:x");
  value->slice_offset = numbers[0];
  value->slice_bytes = numbers[1];
  *text = end + 1;
  return true;
}

bool buffer_value_parse(const heddle_type *type, const char *text, struct buffer_value *value) {
  static const char *const prefixes[] = {
      [BUFFER_FILE] = "@",     [BUFFER_KEPT] = "buf:",      [BUFFER_ZEROS] = "zeros:",
      [BUFFER_IOTA] = "iota:", [BUFFER_RANDOM] = "random:", [BUFFER_FILL] = "fill:",
      [BUFFER_SAME] = "same:"};
  *value = (struct buffer_value){.source = BUFFER_NULL};
  if (strcmp(text, "null") == 0)
    return true;
  const char *sliced = text_after(text, "slice:");
  if (sliced && !parse_slice(&sliced, value))
    return false;
  text = sliced ? sliced : text;
  for (size_t source = BUFFER_FILE; source < COUNT(prefixes); source++) {
    const char *rest = text_after(text, prefixes[source]);
    if (!rest)
      continue;
    value->source = (enum buffer_source)source;
    value->name = rest;
    return element_from_type(type, &value->element) &&
           (source == BUFFER_FILE || source == BUFFER_KEPT || source == BUFFER_SAME ||
            parse_made(type, rest, value));
  }
  return REFUSE("'%.60s' is not a buffer\n"
                "give @FILE, zeros:N, iota:N, random:N, fill:N:VALUE or buf:LABEL",
                text);
}

void buffer_value_clear(struct buffer_value *value) {
  element_clear(&value->element);
  free(value->fill);
}

/* A new buffer, which is written through its own pages. */
struct target {
  const struct session *session;
  const struct element *element;
  heddle_buffer *buffer;
  void *mapping;
};

static bool create(struct target *target, const struct shape *shape, uint64_t bytes) {
  heddle_layout layout = element_layout(target->element);
  layout.rank = shape->rank;
  memcpy(layout.shape, shape->axes, sizeof layout.shape);
  heddle_buffer_options options = HEDDLE_OPTIONS(heddle_buffer_options, .layout = &layout);
  return library_ok(
      heddle_buffer_create(target->session->connection, bytes, &options, &target->buffer));
}

static bool create_mapped(void *context, const struct shape *shape, uint64_t bytes, void **data) {
  struct target *target = context;
  if (!create(target, shape, bytes) ||
      !library_ok(heddle_map(target->session->queue, target->buffer, 0, bytes, HEDDLE_MAP_DISCARD,
                             &target->mapping)))
    return false;
  *data = target->mapping;
  return true;
}

static bool make(const struct buffer_value *value, struct target *target, const char *argument,
                 uint64_t seed) {
  void *data = NULL;
  if (value->source == BUFFER_ZEROS)
    return create(target, &value->shape, value->bytes);
  if (!create_mapped(target, &value->shape, value->bytes, &data))
    return false;
  uint64_t count = shape_count(&value->shape);
  if (value->source == BUFFER_IOTA)
    generate_iota(&value->element, count, data);
  else if (value->source == BUFFER_RANDOM)
    generate_random(&value->element, count, seed, argument, data);
  else
    generate_fill(&value->element, count, value->fill, data);
  return true;
}

/* Floats may be seen as float4s and the other way round, since no number moves. */
static bool can_stand_for(const struct element *kept, const struct element *wanted) {
  if (kept->untyped || wanted->untyped || element_same_memory(kept, wanted))
    return true;
  return !element_is_struct(kept) && !element_is_struct(wanted) && !element_has_padding(kept) &&
         !element_has_padding(wanted) && kept->columns[0].scalar == wanted->columns[0].scalar;
}

static bool open_kept(const struct buffer_value *value, const struct session *session,
                      heddle_buffer **buffer) {
  const struct element *wanted = &value->element;
  const heddle_buffer_info *info = NULL;
  AUTO(element_clear) struct element kept = {0};
  if (!library_ok(heddle_kept_open(session->connection, value->name, buffer)) ||
      !library_ok(heddle_buffer_describe(*buffer, &info)) ||
      !element_from_layout(info->layout, &kept))
    return false;
  if (!can_stand_for(&kept, wanted))
    return REFUSE("buffer '%s' holds %s%s, not %s", value->name,
                  strcmp(kept.type_name, wanted->type_name) == 0 ? "a different " : "",
                  kept.type_name, wanted->type_name);
  if (info->bytes % wanted->dtype.bytes != 0)
    return REFUSE("the %" PRIu64 " bytes of buffer '%s' are not a whole number of %s elements",
                  info->bytes, value->name, wanted->type_name);
  return true;
}

bool buffer_value_create(const struct buffer_value *value, const struct session *session,
                         const char *argument, uint64_t seed, heddle_buffer **buffer) {
  *buffer = NULL;
  if (value->source == BUFFER_NULL)
    return true;
  if (value->source == BUFFER_SAME)
    return REFUSE("same: is only for a pointer argument");
  if (value->source == BUFFER_KEPT)
    return open_kept(value, session, buffer);
  struct target target = {.session = session, .element = &value->element};
  struct array_sink sink = {create_mapped, &target};
  if (!(value->source == BUFFER_FILE
            ? data_file_read(value->name, &value->table, &value->element, &sink)
            : make(value, &target, argument, seed)))
    return false;
  *buffer = target.buffer;
  return !target.mapping || library_ok(heddle_unmap(session->queue, target.buffer, target.mapping));
}

bool buffer_value_slice(const struct buffer_value *value, heddle_buffer *parent,
                        heddle_buffer **slice) {
  const struct element *element = &value->element;
  if (value->slice_bytes % element->dtype.bytes != 0)
    return REFUSE("the slice's %" PRIu64 " bytes are not a whole number of %s elements",
                  value->slice_bytes, element->type_name);
  heddle_layout layout = element_layout(element);
  layout.rank = 1;
  layout.shape[0] = value->slice_bytes / element->dtype.bytes;
  return library_ok(
      heddle_buffer_slice(parent, value->slice_offset, value->slice_bytes, &layout, slice));
}
