/* The aggregates count(), min(), max(), sum() and avg().
 *
 * Each has a field in a summary's records (summary.h). Threads are added to it batch by batch, the
 * records that different cores made for one key are merged, and then the field is finished. Until
 * then, the field's status word holds the number of values so far, which avg() divides by. */
#pragma once

#include "daemon/worker/query/records.h"
#include "daemon/worker/query/scan.h"

enum aggregate_kind { COUNT_ALL, COUNT_TRUE, LEAST, GREATEST, SUM, MEAN };

struct aggregate {
  enum aggregate_kind kind;
  enum scalar argument;
  struct field field;
};

/* Sets `projection` unless it is COUNT_ALL, and appends the field to a record of `*width` words. */
enum readiness aggregate_prepare(const struct scan *scan, const struct node *node, size_t *width,
                                 struct aggregate *aggregate, struct projection *projection);

/* Adds each thread of the batch to its own record. */
void aggregate_add(const struct aggregate *aggregate, const struct batch *batch,
                   const struct results *results, datum *const *records);
void aggregate_merge(const struct aggregate *aggregate, datum *record, const datum *other);
void aggregate_finish(const struct aggregate *aggregate, datum *record);
