#include "daemon/worker/query/aggregate.h"

#include "proto/base/text.h"

#include <math.h>

static enum aggregate_kind kind_of(const struct node *node) {
  if (equal(node->text, "count"))
    return node->count ? COUNT_TRUE : COUNT_ALL;
  if (matches(node->text, "min max"))
    return equal(node->text, "min") ? LEAST : GREATEST;
  return equal(node->text, "sum") ? SUM : MEAN;
}

static bool is_extreme(enum aggregate_kind kind) {
  return kind == LEAST || kind == GREATEST;
}

enum readiness aggregate_prepare(const struct scan *scan, const struct node *node, size_t *width,
                                 struct aggregate *aggregate, struct projection *projection) {
  enum aggregate_kind kind = kind_of(node);
  const struct type *type = number_type(I64, 1);
  if (kind != COUNT_ALL) {
    AWAIT(scan_project(scan, node->children[0], kind == COUNT_TRUE ? AS_TEST : AS_KEY,
                       is_extreme(kind) ? NEED_EXTREMES : NEED_VALUES, projection));
    type = projection->formula.type->kind == TYPE_MISSING ? type : projection->formula.type;
  }
  *aggregate = (struct aggregate){.kind = kind, .argument = type->scalar};
  if (!is_extreme(kind)) {
    if (type->kind != TYPE_NUMBER)
      return diagnose(&scan->request->context, node->span,
                      "%s() needs numbers, not values of type %s", node->text, type->name);
    enum scalar of_integers = type->scalar == U64 ? U64 : I64;
    type = number_type(kind == MEAN || is_real(type->scalar) ? F64 : of_integers, type->lanes);
  }
  aggregate->field = field_append(width, node, type);
  return READY;
}

/* A NaN is the extreme only of nothing but NaNs. */
static inline datum combine(enum aggregate_kind kind, enum scalar scalar, datum a, datum b) {
  if (!is_extreme(kind))
    return scalar == F64 ? datum_from_double(F64, datum_to_double(F64, a) + datum_to_double(F64, b))
                         : a + b;
  if (is_real(scalar)) {
    double x = datum_to_double(scalar, a), y = datum_to_double(scalar, b);
    return isnan(x) || (kind == LEAST ? y < x : y > x) ? b : a;
  }
  return (datum_rank(scalar, b) < datum_rank(scalar, a)) == (kind == LEAST) ? b : a;
}

/* What `weight` threads with one value amount to. */
static inline datum term(const struct aggregate *aggregate, datum value, uint64_t weight) {
  if (is_extreme(aggregate->kind))
    return value;
  if (aggregate->field.type->scalar != F64)
    return value * weight;
  return datum_from_double(F64,
                           datum_to_double(aggregate->argument, value) * (double)(int64_t)weight);
}

static inline void accumulate(const struct aggregate *aggregate, datum *field, unsigned lane,
                              datum value) {
  field[1 + lane] =
      *field ? combine(aggregate->kind, aggregate->field.type->scalar, field[1 + lane], value)
             : value;
}

void aggregate_add(const struct aggregate *aggregate, const struct batch *batch,
                   const struct results *results, datum *const *records) {
  const struct aggregate own = *aggregate; /* which no store can alias */
  const size_t count = batch->count;
  const unsigned lanes = own.field.type->lanes;
  if (own.kind == COUNT_ALL) {
    records[0][own.field.word + 1] += batch->extra;
    for (size_t i = 0; i < count; i++)
      records[i][own.field.word + 1]++;
    return;
  }
  for (size_t i = 0; i < count; i++) {
    if (results->status[i])
      continue;
    datum *field = records[i] + own.field.word;
    uint64_t weight = batch_weight(batch, i);
    for (unsigned lane = 0; lane < lanes; lane++)
      accumulate(&own, field, lane, term(&own, results->outputs[lane][i], weight));
    *field += weight;
  }
}

void aggregate_merge(const struct aggregate *aggregate, datum *record, const datum *other) {
  datum *field = record + aggregate->field.word;
  other += aggregate->field.word;
  if (aggregate->kind == COUNT_ALL)
    field[1] += other[1];
  for (unsigned lane = 0; *other && lane < aggregate->field.type->lanes; lane++)
    accumulate(aggregate, field, lane, other[1 + lane]);
  *field += *other;
}

void aggregate_finish(const struct aggregate *aggregate, datum *record) {
  datum *field = record + aggregate->field.word;
  for (unsigned lane = 1; aggregate->kind == MEAN && *field && lane <= aggregate->field.type->lanes;
       lane++)
    field[lane] = datum_from_double(F64, datum_to_double(F64, field[lane]) / (double)*field);
  *field = *field || aggregate->kind <= COUNT_TRUE ? HAS_VALUE : ABSENT;
}
