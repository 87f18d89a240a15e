/* Values as text. */
#pragma once

#include "daemon/worker/expr/evaluate.h"
#include "daemon/worker/expr/memory.h"
#include "proto/base/bytes.h"

struct printer {
  const struct symbols *symbols;
  struct reader reader;
  struct bytes *text;
};

/* These append to the text, and say how it reads. */
Hd__CellKind print_scalar(struct bytes *text, enum scalar scalar, datum value);
Hd__CellKind print_stored(const struct printer *printer, const struct type *type,
                          struct address address);

/* A value as a bytecode gives it. */
Hd__CellKind print_value(const struct printer *printer, const struct type *type, datum status,
                         const datum *lanes);

/* The result for the thread at an index of a batch. */
Hd__CellKind print_result(struct bytes *text, const struct batch *batch, size_t index,
                          const struct type *type, const struct results *results);

/* What users call an object, and the type that it is counted in, or NULL. */
const char *object_name(const Hd__Object *object);
const Hd__Type *object_element(const Hd__Resumable *map, const Hd__Object *object);

/* The element that a signed offset is in. */
int64_t element_index(uint64_t offset, uint64_t element_size);
