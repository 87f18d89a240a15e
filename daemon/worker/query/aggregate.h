/* count(), min(), max(), sum() and avg(). While a summary is made, an aggregate's field has the
 * number of values so far in place of its status. */
#pragma once

#include "daemon/worker/query/records.h"
#include "daemon/worker/query/scan.h"

enum aggregate_kind { COUNT_ALL, COUNT_TRUE, LEAST, GREATEST, SUM, MEAN };

struct aggregate {
  enum aggregate_kind kind;
  enum scalar argument;
  struct field field;
};

/* Sets `demand` unless it is COUNT_ALL, and appends the field to a record of `*width` words. */
enum readiness aggregate_prepare(const struct scan *scan, const struct node *node, size_t *width,
                                 struct aggregate *aggregate, struct demand *demand);

/* Adds each thread of the batch to its own record. */
void aggregate_add(const struct aggregate *aggregate, const struct batch *batch,
                   const struct results *results, cell *const *records);
void aggregate_merge(const struct aggregate *aggregate, cell *record, const cell *other);
void aggregate_finish(const struct aggregate *aggregate, cell *record);
