/* Running an expression for a batch of threads, one step at a time for them all. */
#pragma once

#include "daemon/worker/expr/batch.h"

/* An expression for any thread: one routine for each way that its names resolve. */
struct formula {
  const struct node *root;
  const struct routine *routines; /* the first is that of point 0 */
  size_t count;
  const uint32_t *routine_of; /* by point; NULL if there is one routine */
  const struct type *type;    /* of a key or a test: all routines give this, or nothing */
};

static inline const struct routine *formula_routine(const struct formula *formula, uint32_t word) {
  return &formula->routines[formula->routine_of ? formula->routine_of[point_of_word(word)] : 0];
}

/* The column of whatever is known to be 0 for all threads, such as a status that cannot be bad. */
extern const cell zero_column[BATCH_THREADS];

struct results {
  const cell *status;
  const cell *outputs[MAX_OUTPUTS];
};

/* The working memory for one formula on one core. */
struct evaluator;

/* With `status_only`, the outputs are not worked out. */
struct evaluator *evaluator_create(const struct formula *formula, bool status_only);
void evaluator_free(struct evaluator *evaluator);

/* The columns last until the next run. */
struct results evaluator_run(struct evaluator *evaluator, const struct batch *batch);
