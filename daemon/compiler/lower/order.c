#include "daemon/compiler/lower/order.h"

#include "daemon/compiler/lower/points.h"

#include <sys/param.h>

static void count_loop(struct lowering *lowering, LLVMBasicBlockRef head, LLVMBasicBlockRef last) {
  for (LLVMBasicBlockRef block = head; block != last; block = LLVMGetNextBasicBlock(block))
    facts_of(lowering, block)->loops++;
  facts_of(lowering, last)->loops++;
}

struct counts {
  uint32_t order;
  uint32_t points;
};

static void number(struct lowering *lowering, const void *value_or_block, struct counts *counts) {
  struct facts *facts = facts_of(lowering, value_or_block);
  facts->order = ++counts->order;
  facts->points_before = counts->points;
}

static void number_function(struct lowering *lowering, struct function *function,
                            struct counts *counts) {
  FOR_EACH_BLOCK (block, function->value) {
    number(lowering, block, counts);
    facts_of(lowering, block)->loops = function->loops;
    for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at)) {
      Hd__Point__Kind kind;
      number(lowering, at, counts);
      counts->points += is_point(at, &kind);
      function->size++;
    }
    LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(end); i++)
      if (facts_of(lowering, LLVMGetSuccessor(end, i))->order)
        count_loop(lowering, LLVMGetSuccessor(end, i), block);
  }
}

void number_instructions(struct lowering *lowering) {
  struct counts counts = {0};
  for (size_t i = 0; i < lowering->function_count; i++) {
    number_function(lowering, lowering->functions[i], &counts);
    for (LLVMValueRef at = ir_first(lowering->functions[i]->value); at; at = ir_next(at)) {
      if (!ir_defined_callee(at))
        continue;
      struct function *callee = facts_of(lowering, ir_defined_callee(at))->function;
      callee->loops = MAX(callee->loops, facts_of(lowering, LLVMGetInstructionParent(at))->loops);
    }
  }
}
