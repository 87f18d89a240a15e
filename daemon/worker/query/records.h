/* Rows of cells, as they are grouped and sorted. */
#pragma once

#include "daemon/worker/expr/bind.h"
#include "daemon/worker/expr/evaluate.h"

/* All zeros but for `width` is empty. */
struct records {
  size_t width;
  cell *words;
  size_t count;
  size_t capacity;
};

static inline cell *record_at(const struct records *records, size_t index) {
  return records->words + index * records->width;
}

/* Appends records of zeros, and gives the first. */
cell *records_add(struct records *records, size_t count);
void records_free(struct records *records);

/* Gives a field the next words of a record that is `*width` wide so far. */
struct field field_append(size_t *width, const struct node *node, const struct type *type);

/* Writes one field of `count` consecutive records. */
void records_store(struct records *records, size_t first, size_t count, const struct field *field,
                   const struct results *results);

/* The records' indices, sorted by the fields, and otherwise in their own order. A NaN, and after it
 * a cell without a value, comes last in either direction. The caller frees the list. */
uint32_t *records_sort(const struct records *records, const struct field *fields, size_t count);
