/* Keeps each thread's *epochs*: how many barriers it has passed that fence global memory, and how
 * many that fence local memory. Two accesses of one group in different epochs are ordered, and so
 * cannot race. shadow.c gives the epoch to each access.
 *
 *   barrier(flags);      if (flags & CLK_GLOBAL_MEM_FENCE) global_epoch++;
 *                        if (flags & CLK_LOCAL_MEM_FENCE) local_epoch++;
 *
 * The low bits of each counter are its *phase*, which counts sub-group barriers in the same way,
 * and orders the accesses of one warp. A kernel with no barrier of either kind has no counters. */
#include "daemon/compiler/lower/check/checker.h"
#include "daemon/compiler/lower/points.h"

/* clang's values for the flags. */
enum { LOCAL_FENCE = 1, GLOBAL_FENCE = 2 };

static bool is_sub_group_barrier(LLVMValueRef instruction) {
  return builtin_called(instruction)->lowering == LOWER_SUB_GROUP_BARRIER;
}

void add_epochs(struct lowering *lowering) {
  struct checker *checker = checker_of(lowering);
  if (!CHECKS(lowering, RACE))
    return;
  bool has_barriers = false;
  FOR_EACH_INSTRUCTION (at, lowering) {
    Hd__Point__Kind kind;
    has_barriers |= is_point(at, &kind) && kind == HD__POINT__KIND__BARRIER;
    lowering->map->has_phases |= is_sub_group_barrier(at);
  }
  for (size_t i = 0; (has_barriers || lowering->map->has_phases) && i < COUNT(checker->epochs); i++)
    checker->epochs[i] =
        add_counter(lowering, lowering->function_count == 1 ? lowering->functions[0] : NULL);
}

void epochs_begin(struct lowering *lowering) {
  const struct checker *checker = checker_of(lowering);
  for (size_t i = 0; i < COUNT(checker->epochs) && checker->epochs[i]; i++)
    live_store(lowering, checker->epochs[i], checker->epochs[i]->type, "0");
}

static void advance(struct lowering *lowering, LLVMValueRef barrier, const char *macro) {
  const struct checker *checker = checker_of(lowering);
  const char *flags =
      builtin_called(barrier)->fences_everything ? "~0U" : operand_text(lowering, barrier, 0);
  for (size_t local = 0; local < COUNT(checker->epochs) && checker->epochs[local]; local++) {
    const struct live_value *epoch = checker->epochs[local];
    const char *time = live_load(lowering, epoch, epoch->type);
    live_store(lowering, epoch, epoch->type,
               format(lowering, "(%s & %d ? %s(%s, %zu) : %s)", flags,
                      local ? LOCAL_FENCE : GLOBAL_FENCE, macro, time, local, time));
  }
}

void epochs_pass(struct lowering *lowering, LLVMValueRef barrier) {
  advance(lowering, barrier, "NEXT_EPOCH");
}

void epochs_follow(struct lowering *lowering, LLVMValueRef instruction) {
  if (is_sub_group_barrier(instruction))
    advance(lowering, instruction, "NEXT_PHASE");
}
