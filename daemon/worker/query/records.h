/* Records are the rows that a query groups and sorts: a growable array in which each row is a fixed
 * number of datums.
 *
 * A row is divided into fields. A field holds one key or aggregate, as a status followed by one
 * datum for each lane. Sorting is a stable radix sort on the fields, which gives a list of indices
 * and leaves the rows where they are. */
#pragma once

#include "daemon/worker/expr/bind.h"
#include "daemon/worker/expr/evaluate.h"

/* All zeros but for `width` is empty. */
struct records {
  size_t width;
  datum *words;
  size_t count;
  size_t capacity;
};

static inline datum *record_at(const struct records *records, size_t index) {
  return records->words + index * records->width;
}

/* Appends records of zeros, and gives the first. */
datum *records_add(struct records *records, size_t count);
void records_free(struct records *records);

/* Gives a field the next words of a record that is `*width` wide so far. */
struct field field_append(size_t *width, const struct node *node, const struct type *type);

/* Writes one field of `count` consecutive records. */
void records_store(struct records *records, size_t first, size_t count, const struct field *field,
                   const struct results *results);

/* The records' indices, sorted by the fields, and otherwise in their own order. A NaN, and after it
 * a field without a value, comes last in either direction. The caller frees the list. */
uint32_t *records_sort(const struct records *records, const struct field *fields, size_t count);
