/* An element is the type of a buffer's items, or of a file's, flattened into a list of columns: one
 * for each number in it, with its offset and scalar type. A float has one column, a float4 four,
 * and a struct one for each number in its members. Readers and writers work column by column, and
 * so need not know about vectors, structs or padding. */
#pragma once

#include <heddle.h>

#include "data/dtype.h"

struct column {
  char *name; /* "y", "mass", "inner.position[2]"; empty for a plain scalar */
  uint64_t offset;
  heddle_scalar scalar;
  bool big_endian;
};

struct element {
  char *type_name;
  char *fields; /* a struct's NumPy dtype, else NULL */
  struct dtype dtype;
  struct column *columns;
  size_t column_count; /* at least one */
  bool untyped;        /* nothing is known of it, so it counts as single bytes */
};

/* Clear `*element` whether or not these succeed. */
bool element_from_type(const heddle_type *type, struct element *element);
bool element_from_layout(const heddle_layout *layout, struct element *element);
bool element_from_descr(const struct literal *descr, struct element *element);
void element_clear(struct element *element);

static inline bool element_is_struct(const struct element *element) {
  return element->dtype.kind == DTYPE_RECORD;
}

static inline bool element_is_vector(const struct element *element) {
  return element->dtype.kind == DTYPE_ARRAY;
}

bool element_has_padding(const struct element *element);

/* Whether both have the same numbers at the same places, whatever their names. */
bool element_same_memory(const struct element *a, const struct element *b);

/* The layout, without a shape, from which element_from_layout() makes the same element again. It
 * points into `element`. */
heddle_layout element_layout(const struct element *element);
