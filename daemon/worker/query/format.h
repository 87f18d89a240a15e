/* The text of the values that have no parts: numbers, pointers, texts and errors. These are the
 * leaves of a value's tree (tree.h).
 *
 * A number has the fewest digits that read back to it. A pointer is shown as C that would give it,
 * such as `&tile[2][3]`, which takes the kernel's debug map and so cannot be left to a client. */
#pragma once

#include "daemon/worker/query/value.h"
#include "proto/base/bytes.h"

/* These append to the text, and say how it reads. The value must not be compound. */
Hd__CellKind print_scalar(struct bytes *text, enum scalar scalar, datum value);
Hd__CellKind print_leaf(struct bytes *text, const struct value *value);

/* What users call an object. */
const char *object_name(const Hd__Object *object);

/* The type in which an object's length and indices are counted, or NULL if that is bytes. */
const Hd__Type *object_element(const Hd__Resumable *map, const Hd__Object *object);

/* The index of the element that a signed offset is in, rounded down. */
int64_t element_index(uint64_t offset, uint64_t element_size);
