/* A scan goes over the selected threads in batches, on several cores, and hands them to a consumer.
 * Every request about many threads is a scan with its own consumer.
 *
 * The caller gives a filter, and projections: the expressions whose values it wants for the threads
 * that pass. For example, `--where 'sum > 0' --group-by line` has the filter `sum > 0`, the
 * projection `$line`, and a consumer that counts threads by key:
 *
 *   scan_select(&scan, selection, true);                          binds the filter
 *   scan_project(&scan, line, AS_KEY, NEED_VALUES, &projection);  binds `$line`
 *   scan_run(&scan);                                              calls scan.consume
 *
 * scan_run() asks the planner (plan.h) for the pieces of the grid that need a look, and cuts them
 * into parts. For each batch of a part, it evaluates the filter, drops the threads that fail,
 * evaluates the projections for the rest, and calls the consumer. So nothing is dispatched for a
 * single thread.
 *
 * Parts run at the same time, so a consumer keeps its state by part. It must also honour
 * batch_weight(), since one thread may stand for many. The work is cut into parts by its size
 * alone, and each part sees its threads in order. So what is put together from the parts, in order,
 * does not depend on the number of cores, even for sums of reals. */
#pragma once

#include "daemon/worker/query/request.h"
#include "proto/base/parallel.h"

/* What the consumer wants of a projection. The less it wants, the more often one thread can stand
 * for many. */
enum need {
  NEED_VALUES,
  NEED_EXTREMES, /* only the least and the greatest */
  NEED_SCOPE,    /* nothing, but to count the threads for which it is out of scope */
};

struct projection {
  struct formula formula;
  enum need need;
};

struct scan {
  struct request *request;

  /* Set by scan_select(). */
  const Hd__Selection *selection;
  const struct formula *filter; /* or NULL */
  bool padded;                  /* the filter asks for unused lanes */
  uint32_t stride;              /* see batch_fill() */

  const struct projection *projections;
  size_t projection_count;
  bool needs_points; /* even without projections */
  bool in_one_part;

  /* Gets threads that passed, and the results of each projection. False ends the part. */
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
                               struct bind_options options, struct formula *formula);
enum readiness scan_project(const struct scan *scan, const struct node *root, enum purpose purpose,
                            enum need need, struct projection *projection);

enum readiness scan_run(struct scan *scan);

static inline uint64_t scan_position(const struct scan *scan, const struct batch *batch, size_t i) {
  return batch->group[i] * scan->stride + batch->local[i];
}
