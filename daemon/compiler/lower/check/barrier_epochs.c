/* Counts the barriers that a thread has passed, for each kind of memory that they fence. Accesses
 * of one group in different epochs cannot race. */
#include "daemon/compiler/lower/check/checker.h"

enum { LOCAL_FENCE = 1, GLOBAL_FENCE = 2 };

void add_epochs(struct lowering *lowering) {
  for (LLVMValueRef at = ir_first(lowering->kernel); at && CHECKS(lowering, RACE);
       at = ir_next(at)) {
    Hd__Point__Kind kind;
    if (!is_point(at, &kind) || kind != HD__POINT__KIND__BARRIER)
      continue;
    for (size_t i = 0; i < COUNT(lowering->epochs); i++)
      lowering->epochs[i] = add_counter(lowering, true);
    return;
  }
}

void epochs_begin(struct lowering *lowering) {
  for (size_t i = 0; i < COUNT(lowering->epochs) && lowering->epochs[i]; i++)
    cell_store(lowering, lowering->epochs[i], lowering->epochs[i]->type, "0");
}

/* Waiting for an async copy orders both kinds of memory. */
void epochs_pass(struct lowering *lowering, LLVMValueRef barrier, uint32_t point) {
  bool waits = builtin_called(barrier)->fences_everything;
  for (size_t local = 0; local < COUNT(lowering->epochs) && lowering->epochs[local]; local++) {
    const struct cell *epoch = lowering->epochs[local];
    cell_store(lowering, epoch, epoch->type,
               spell(lowering, "(%s + ((%s & %d) != 0))", cell_load(lowering, epoch, epoch->type),
                     waits ? "~0U" : operand_text(lowering, barrier, 0),
                     local ? LOCAL_FENCE : GLOBAL_FENCE));
  }
  if (CHECKS(lowering, BARRIER_DIVERGENCE))
    lowering->map->points[point]->check_site =
        add_check_site(lowering, CHECK_SITE(DIVERGENCE, .point = point));
}
