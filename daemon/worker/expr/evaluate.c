#include "daemon/worker/expr/evaluate.h"

#include "daemon/worker/expr/arithmetic.h"
#include "daemon/worker/expr/memory.h"
#include "proto/base/alloc.h"

#include <stdlib.h>
#include <sys/param.h>

const datum zero_column[BATCH_THREADS];

struct evaluator {
  const struct formula *formula;
  bool status_only;
  datum (*registers)[BATCH_THREADS];
  const struct bytecode *loaded; /* whose constants the registers hold */

  /* For batches whose threads need different bytecodes. */
  bool has_output[MAX_OUTPUTS];
  struct batch subset;
  datum merged_status[BATCH_THREADS];
  datum merged[MAX_OUTPUTS][BATCH_THREADS];
};

struct evaluator *evaluator_create(const struct formula *formula, bool status_only) {
  /* Not zeroed, since most of it is seldom touched. */
  struct evaluator *evaluator = xresize(NULL, 1, sizeof *evaluator);
  evaluator->formula = formula;
  evaluator->status_only = status_only;
  evaluator->loaded = NULL;
  memset(evaluator->has_output, 0, sizeof evaluator->has_output);
  size_t most = 0;
  for (const struct bytecode *at = formula->bytecodes; at < formula->bytecodes + formula->count;
       at++) {
    most = MAX(most, at->count);
    for (size_t i = 0; i < MAX_OUTPUTS && !status_only; i++)
      evaluator->has_output[i] |= at->outputs[i] != 0;
  }
  evaluator->registers = xresize(NULL, most, sizeof *evaluator->registers);
  return evaluator;
}

void evaluator_free(struct evaluator *evaluator) {
  if (evaluator)
    free(evaluator->registers);
  free(evaluator);
}

static const datum *column_of(const struct evaluator *evaluator, reg index) {
  return index ? evaluator->registers[index] : zero_column;
}

static void run_instruction(struct evaluator *evaluator, const struct batch *batch,
                            const struct instruction *instruction, datum *out) {
  const datum *a = column_of(evaluator, instruction->a), *b = column_of(evaluator, instruction->b);
  switch (instruction->code) {
  case OP_COLUMN:
    batch_column(batch, (enum column_name)instruction->detail, (unsigned)instruction->value, out);
    break;
  case OP_FRAME:
    memory_frame(batch, instruction, out);
    break;
  case OP_READABLE:
    memory_readable(batch, instruction, a, b, out);
    break;
  case OP_LOAD:
    memory_load(batch, instruction, a, b, out);
    break;
  case OP_INPUT:
    for (size_t i = 0; i < batch->count; i++)
      out[i] = batch->records[batch->group[i] * batch->record_words + instruction->detail];
    break;
  default:
    arithmetic(instruction, a, b, column_of(evaluator, instruction->c), out,
               instruction->code == OP_CONSTANT ? BATCH_THREADS : batch->count);
  }
}

static struct results run_bytecode(struct evaluator *evaluator, const struct bytecode *bytecode,
                                   const struct batch *batch) {
  size_t count = evaluator->status_only ? bytecode->status_count : bytecode->count;
  for (size_t i = 1; i < count; i++)
    if (bytecode->instructions[i].code != OP_CONSTANT || evaluator->loaded != bytecode)
      run_instruction(evaluator, batch, &bytecode->instructions[i], evaluator->registers[i]);
  evaluator->loaded = bytecode;
  struct results results = {.status = column_of(evaluator, bytecode->status)};
  for (size_t i = 0; i < MAX_OUTPUTS; i++)
    results.outputs[i] = column_of(evaluator, evaluator->status_only ? 0 : bytecode->outputs[i]);
  return results;
}

static void scatter(datum *to, const datum *from, const uint32_t *indices, size_t count) {
  for (size_t i = 0; i < count; i++)
    to[indices[i]] = from[i];
}

/* Each round takes out the threads that share a bytecode with the first that is left. */
static struct results run_mixed(struct evaluator *evaluator, const struct batch *batch) {
  struct results results = {.status = evaluator->merged_status};
  for (size_t i = 0; i < MAX_OUTPUTS; i++)
    results.outputs[i] = evaluator->has_output[i] ? evaluator->merged[i] : zero_column;
  evaluator->subset.debuggee = batch->debuggee;
  evaluator->subset.symbols = batch->symbols;

  uint32_t left[BATCH_THREADS], taken[BATCH_THREADS];
  for (uint32_t i = 0; i < BATCH_THREADS; i++)
    left[i] = i;
  for (size_t left_count = batch->count; left_count;) {
    const struct bytecode *bytecode = formula_bytecode(evaluator->formula, batch->word[left[0]]);
    size_t count = 0;
    for (size_t i = 0; i < left_count; i++) {
      uint32_t index = taken[count] = left[i - count] = left[i];
      count += formula_bytecode(evaluator->formula, batch->word[index]) == bytecode;
    }
    left_count -= count;
    batch_gather(&evaluator->subset, batch, taken, count);
    struct results part = run_bytecode(evaluator, bytecode, &evaluator->subset);
    scatter(evaluator->merged_status, part.status, taken, count);
    for (size_t i = 0; i < MAX_OUTPUTS; i++)
      if (evaluator->has_output[i])
        scatter(evaluator->merged[i], part.outputs[i], taken, count);
  }
  return results;
}

struct results evaluator_run(struct evaluator *evaluator, const struct batch *batch) {
  const struct formula *formula = evaluator->formula;
  const struct bytecode *first = formula_bytecode(formula, batch->word[0]);
  for (size_t i = 1; formula->bytecode_of && i < batch->count; i++)
    if (batch->word[i] != batch->word[0] && formula_bytecode(formula, batch->word[i]) != first)
      return run_mixed(evaluator, batch);
  return run_bytecode(evaluator, first, batch);
}
