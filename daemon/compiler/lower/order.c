#include "daemon/compiler/lower/order.h"

#include "daemon/compiler/lower/points.h"

static void count_loop(struct lowering *lowering, LLVMBasicBlockRef head, LLVMBasicBlockRef last) {
  for (LLVMBasicBlockRef block = head; block != last; block = LLVMGetNextBasicBlock(block))
    facts_of(lowering, block)->loops++;
  facts_of(lowering, last)->loops++;
}

void number_instructions(struct lowering *lowering) {
  uint32_t order = 0;
  uint32_t points = 0;
  FOR_EACH_BLOCK (block, lowering->kernel) {
    *facts_of(lowering, block) = (struct facts){.order = ++order, .points_before = points};
    for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at)) {
      Hd__Point__Kind kind;
      *facts_of(lowering, at) = (struct facts){.order = ++order, .points_before = points};
      points += is_point(at, &kind);
    }
    LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(end); i++)
      if (facts_of(lowering, LLVMGetSuccessor(end, i))->order)
        count_loop(lowering, LLVMGetSuccessor(end, i), block);
  }
}
