/* The evaluator runs an expression for a batch of threads, a column at a time.
 *
 * An interpreter that ran the whole expression for one thread after another would spend most of its
 * time deciding what to do next. Here a register is a column, with one datum for each thread of the
 * batch, and each instruction is a tight loop over its columns. The choice of instruction is then
 * made once for hundreds of threads, and the C compiler can vectorise the loop. For `i % 3 == 0`
 * and four threads:
 *
 *   r1 = frame i       7  8  9  10
 *   r2 = constant 3    3  3  3   3     filled once, and kept from batch to batch
 *   r3 = r1 % r2       1  2  0   1
 *   r4 = r3 == r0      0  0  1   0     r0 is always zero_column
 *
 * The threads of a batch may be at points where a name means different variables. A formula
 * therefore holds one bytecode for each way in which its names resolve. Where a batch needs
 * several, the evaluator runs each on its own threads, and merges the results back into the batch's
 * order.
 *
 * A formula is never changed, so cores can share it. Each needs an evaluator of its own. */
#pragma once

#include "daemon/worker/expr/batch.h"

/* An expression for any thread: one bytecode for each way that its names resolve. */
struct formula {
  const struct node *root;
  const struct bytecode *bytecodes; /* the first is that of point 0 */
  size_t count;
  const uint32_t *bytecode_of; /* by point; NULL if there is one bytecode */
  const struct type *type;     /* of a key or a test: all bytecodes give this, or nothing */
};

static inline const struct bytecode *formula_bytecode(const struct formula *formula,
                                                      uint32_t word) {
  return &formula->bytecodes[formula->bytecode_of ? formula->bytecode_of[point_of_word(word)] : 0];
}

/* The column of whatever is known to be 0 for all threads, such as a status that cannot be bad. */
extern const datum zero_column[BATCH_THREADS];

struct results {
  const datum *status;
  const datum *outputs[MAX_OUTPUTS];
};

/* The working memory for one formula on one core. */
struct evaluator;

/* With `status_only`, the outputs are not worked out. */
struct evaluator *evaluator_create(const struct formula *formula, bool status_only);
void evaluator_free(struct evaluator *evaluator);

/* Evaluates the formula for a batch that is not empty. The columns last until the next run. */
struct results evaluator_run(struct evaluator *evaluator, const struct batch *batch);
