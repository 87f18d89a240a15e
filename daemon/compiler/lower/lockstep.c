#include "daemon/compiler/lower/lockstep.h"

#include "daemon/compiler/lower/points.h"
#include "daemon/compiler/lower/swizzles.h"

#include <inttypes.h>
#include <llvm-c/DebugInfo.h>

static bool is_shared(LLVMValueRef value) {
  return ir_is_pointer(value) && !LLVMIsAFunction(value) && ir_space(value) != SPACE_PRIVATE &&
         ir_space(value) != SPACE_CONSTANT;
}

uint32_t shared_actions(LLVMValueRef instruction) {
  if (LLVMIsALoadInst(instruction))
    return is_shared(LLVMGetOperand(instruction, 0)) ? ACTION_READ : 0;
  if (LLVMIsAStoreInst(instruction))
    return is_shared(LLVMGetOperand(instruction, 1)) ? ACTION_WRITE : 0;
  enum pointer_use use = builtin_called(instruction)->pointers;
  for (unsigned i = 0; use != POINTERS_UNUSED && i < ir_operand_count(instruction); i++)
    if (is_shared(LLVMGetOperand(instruction, i)))
      return use == POINTERS_READ ? ACTION_READ : ACTION_READ | ACTION_WRITE;
  return 0;
}

bool has_effect(LLVMValueRef instruction) {
  if (LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction))
    return !LLVMIsAAllocaInst(LLVMGetOperand(instruction, LLVMIsAStoreInst(instruction) != NULL));
  if (!LLVMIsACallInst(instruction) || starts_with(ir_callee_name(instruction), MARKER_PREFIX))
    return false;
  return builtin_has_effect(builtin_called(instruction));
}

/* A store to some lanes of a vector begins with a load, and the two must stay together. */
static void mark_block(struct lowering *lowering, LLVMBasicBlockRef block) {
  bool is_reading = false;
  for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at)) {
    uint32_t actions = shared_actions(at);
    LLVMValueRef first = at;
    if (LLVMIsAStoreInst(at) && lanes_written(at) != all_lanes(LLVMTypeOf(LLVMGetOperand(at, 0))))
      first = LLVMGetOperand(LLVMGetOperand(at, 0), 0);
    if (actions & ACTION_WRITE || (actions && !is_reading))
      point_plant(lowering, first, LLVMInstructionGetDebugLoc(at), HD__POINT__KIND__LOCKSTEP);
    if (actions || ir_defined_callee(at))
      is_reading = actions == ACTION_READ;
  }
}

void mark_lockstep(struct lowering *lowering) {
  if (lowering->map->warps != HD__WARPS__SIMULATED_WARPS)
    return;
  for (size_t i = 0; i < lowering->function_count; i++)
    FOR_EACH_BLOCK (block, lowering->functions[i]->value)
      mark_block(lowering, block);
}

/* A point's rank is how many points of its function would come before it, with calls inlined. A
 * function's points come after those of all that it calls. */
void write_lockstep_order(struct lowering *lowering) {
  const Hd__Resumable *map = lowering->map;
  if (map->warps != HD__WARPS__SIMULATED_WARPS || map->n_functions == 1)
    return;
  uint64_t *ranks = must(arena_array(lowering->arena, map->n_functions, sizeof *ranks));
  text_add(&lowering->preamble, "constant ulong point_ranks[] = {");
  for (size_t i = 0; i < map->n_points; i++) {
    const Hd__Point *point = map->points[i];
    text_format(&lowering->preamble, "%" PRIu64 "UL,", ranks[point->function]++);
    ranks[point->function] += point->kind == HD__POINT__KIND__CALL ? ranks[point->callee] : 0;
  }
  text_add(&lowering->preamble, "};\n");
}
