/* Keeps each thread's *epochs*: how many barriers it has passed that fence global memory, and how
 * many that fence local memory. Two accesses of one group in different epochs are ordered, and so
 * cannot race. shadow.c gives the epoch to each access.
 *
 *   barrier(flags);      global_epoch += (flags & CLK_GLOBAL_MEM_FENCE) != 0;
 *                        local_epoch += (flags & CLK_LOCAL_MEM_FENCE) != 0;
 *
 * A kernel without barriers has no counters, and all its accesses are in epoch 0. */
#include "daemon/compiler/lower/check/checker.h"
#include "daemon/compiler/lower/points.h"

/* clang's values for the flags. */
enum { LOCAL_FENCE = 1, GLOBAL_FENCE = 2 };

void add_epochs(struct lowering *lowering) {
  struct checker *checker = checker_of(lowering);
  if (!CHECKS(lowering, RACE))
    return;
  FOR_EACH_INSTRUCTION (at, lowering) {
    Hd__Point__Kind kind;
    if (!is_point(at, &kind) || kind != HD__POINT__KIND__BARRIER)
      continue;
    for (size_t i = 0; i < COUNT(checker->epochs); i++)
      checker->epochs[i] =
          add_counter(lowering, lowering->function_count == 1 ? lowering->functions[0] : NULL);
    return;
  }
}

void epochs_begin(struct lowering *lowering) {
  const struct checker *checker = checker_of(lowering);
  for (size_t i = 0; i < COUNT(checker->epochs) && checker->epochs[i]; i++)
    live_store(lowering, checker->epochs[i], checker->epochs[i]->type, "0");
}

void epochs_pass(struct lowering *lowering, LLVMValueRef barrier) {
  const struct checker *checker = checker_of(lowering);
  const char *flags =
      builtin_called(barrier)->fences_everything ? "~0U" : operand_text(lowering, barrier, 0);
  for (size_t local = 0; local < COUNT(checker->epochs) && checker->epochs[local]; local++) {
    const struct live_value *epoch = checker->epochs[local];
    live_store(lowering, epoch, epoch->type,
               format(lowering, "(%s + ((%s & %d) != 0))", live_load(lowering, epoch, epoch->type),
                      flags, local ? LOCAL_FENCE : GLOBAL_FENCE));
  }
}
