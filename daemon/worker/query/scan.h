/* Going over the selected threads in batches, on several cores.
 *
 * The work is cut into parts by its size alone, and each part sees its threads in order. So what is
 * put together from the parts, in order, does not depend on the number of cores. */
#pragma once

#include "daemon/worker/query/request.h"
#include "proto/base/parallel.h"

/* What the consumer wants of a formula. The less, the more threads one can stand for. */
enum need {
  NEED_VALUES,
  NEED_EXTREMES, /* only the least and the greatest */
  NEED_SCOPE,    /* nothing, but to count the threads for which it is out of scope */
};

struct demand {
  struct formula formula;
  enum need need;
};

struct scan {
  struct inquiry *inquiry;

  /* Set by scan_select(). */
  const Hd__Selection *selection;
  const struct formula *filter; /* or NULL */
  bool padded;                  /* the filter asks for unused lanes */
  uint32_t stride;              /* see batch_fill() */

  const struct demand *demands;
  size_t demand_count;
  bool needs_points; /* even without demands */
  bool in_one_part;

  /* Gets threads that passed, and the results of each demand. False ends the part. */
  bool (*consume)(void *consumer, unsigned part, const struct batch *batch,
                  const struct results *results);
  void *consumer;

  /* Set by scan_run(). */
  uint64_t threads;
  uint64_t out_of_scope;
};

/* `selection` may be NULL. Unused lanes are left out unless `allow_padding`. */
enum readiness scan_select(struct scan *scan, const Hd__Selection *selection, bool allow_padding);

/* These bind an expression for the scan's threads. */
enum readiness formula_prepare(const struct scan *scan, const struct node *root,
                               struct binding binding, struct formula *formula);
enum readiness scan_demand(const struct scan *scan, const struct node *root, enum purpose purpose,
                           enum need need, struct demand *demand);

enum readiness scan_run(struct scan *scan);

static inline uint64_t scan_position(const struct scan *scan, const struct batch *batch, size_t i) {
  return batch->group[i] * scan->stride + batch->local[i];
}
