/* The value of a global or constant argument: @FILE, zeros:, iota:, random:, fill:, buf:, same: or
 * null, or a slice: of one of those. Parsing only records what was asked for, so that every mistake
 * is found before any file is read. Creating the buffer comes later. */
#pragma once

#include "data/array.h"
#include "data/table_options.h"
#include "session.h"

enum buffer_source {
  BUFFER_NULL,
  BUFFER_FILE,
  BUFFER_KEPT,
  BUFFER_SAME, /* another argument's, which the caller finds */
  BUFFER_ZEROS,
  BUFFER_IOTA,
  BUFFER_RANDOM,
  BUFFER_FILL
};

struct buffer_value {
  enum buffer_source source;
  struct element element;
  const char *name; /* of the file, kept buffer or argument; points into the text */
  struct shape shape;
  uint64_t bytes;
  unsigned char *fill;                /* one element */
  struct table_options table;         /* for a text file; the caller sets it after parsing */
  uint64_t slice_offset, slice_bytes; /* after slice:; otherwise both are 0 */
};

/* Clear `*value` whether or not this succeeds. */
bool buffer_value_parse(const heddle_type *type, const char *text, struct buffer_value *value);
void buffer_value_clear(struct buffer_value *value);

/* `argument` and `seed` decide random contents. `*buffer` is NULL for null. */
bool buffer_value_create(const struct buffer_value *value, const struct session *session,
                         const char *argument, uint64_t seed, heddle_buffer **buffer);

/* The part of `parent` that slice: names. */
bool buffer_value_slice(const struct buffer_value *value, heddle_buffer *parent,
                        heddle_buffer **slice);
