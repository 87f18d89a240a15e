/* Arrays: elements in memory, in C order, with a shape. A reader does not allocate its array. It
 * asks an array_sink, so that a file can be read straight into a buffer's pages. */
#pragma once

#include <heddle.h>

#include "data/element.h"

/* A file may have one more axis than a buffer: a vector's lanes. */
struct shape {
  size_t rank;
  uint64_t axes[HEDDLE_MAX_RANK + 1];
};

/* "1024" or "64x64", slowest axis first. */
bool shape_parse(const char *text, struct shape *shape);

/* Refuses a shape that is empty or whose size overflows. */
bool shape_bytes(const struct shape *shape, uint64_t element_bytes, uint64_t *bytes);

/* For a shape that shape_bytes() accepts. */
uint64_t shape_count(const struct shape *shape);

/* Turns a shape counted in numbers into one counted in `element`s, along its last axis. */
bool shape_group(struct shape *shape, const struct element *element);

/* What a buffer's layout says, or one axis if that does not match its size. */
struct shape shape_of_buffer(const heddle_layout *layout, const struct element *element,
                             uint64_t bytes);

struct array {
  const struct element *element;
  struct shape shape;
  const unsigned char *data;
};

/* A reader asks once, when it knows the shape, and then writes every byte. */
struct array_sink {
  bool (*reserve)(void *context, const struct shape *shape, uint64_t bytes, void **data);
  void *context;
};
