/* Finds the live values and vectors that may be unset, wholly or in some lanes, so that only those
 * pay for a mask at run time.
 *
 * A variable may be unset if some path leads from its declaration to a load without a store. A
 * vector may be if it was copied, in any number of moves, from memory or from such a variable.
 *
 *   int a = 0, b;        a is always set
 *   if (c) b = 1;        b may be unset
 *   float4 v = p[i];     v may be unset in any lane */
#include "daemon/compiler/lower/check/checker.h"

static bool is_vector(LLVMValueRef value) {
  return lanes_of(LLVMTypeOf(value)) > 1;
}

bool moves_lanes(LLVMValueRef instruction) {
  switch (LLVMGetInstructionOpcode(instruction)) {
  case LLVMShuffleVector:
  case LLVMInsertElement:
  case LLVMPHI:
    return true;
  case LLVMSelect:
    return !is_vector(LLVMGetOperand(instruction, 0));
  case LLVMBitCast:
    return lanes_of(LLVMTypeOf(instruction)) ==
           lanes_of(LLVMTypeOf(LLVMGetOperand(instruction, 0)));
  default:
    return false;
  }
}

LLVMValueRef declared_variable(LLVMValueRef instruction) {
  if (!llvm_is_declaration(instruction) || debug_is_parameter(LLVMGetOperand(instruction, 1)))
    return NULL;
  return LLVMIsAAllocaInst(debug_declared_address(instruction));
}

/* The store to the variable, or its declaration, that comes last in a block before `order`. */
static LLVMValueRef last_event(struct lowering *lowering, LLVMValueRef variable,
                               LLVMBasicBlockRef block, uint32_t order) {
  LLVMValueRef last = NULL;
  LLVMValueRef event = unset_facts_of(lowering, variable)->declaration;
  for (LLVMUseRef use = LLVMGetFirstUse(variable);; use = LLVMGetNextUse(use)) {
    if (event && LLVMGetInstructionParent(event) == block &&
        facts_of(lowering, event)->order < order &&
        (!last || facts_of(lowering, event)->order > facts_of(lowering, last)->order))
      last = event;
    if (!use)
      return last;
    event = LLVMIsAStoreInst(LLVMGetUser(use));
  }
}

struct visit {
  LLVMBasicBlockRef block;
  uint32_t before; /* an order */
};

/* Whether a load can follow the variable's declaration, or the kernel's entry, with no store
 * between. The search goes backward from each load. */
static bool may_be_read_unset(struct lowering *lowering, LLVMValueRef variable) {
  uint32_t search = facts_of(lowering, variable)->order;
  struct bytes pending = {0};
  struct visit visit;
  bool found = false;
  for (LLVMUseRef use = LLVMGetFirstUse(variable); use; use = LLVMGetNextUse(use)) {
    LLVMValueRef user = LLVMGetUser(use);
    visit = (struct visit){LLVMGetInstructionParent(user), facts_of(lowering, user)->order};
    if (LLVMIsALoadInst(user))
      must_succeed(bytes_append(&pending, &visit, sizeof visit));
  }
  while (!found && bytes_length(&pending)) {
    memcpy(&visit, bytes_front(&pending), sizeof visit);
    bytes_consume(&pending, sizeof visit);
    LLVMValueRef event = last_event(lowering, variable, visit.block, visit.before);
    found = event ? !LLVMIsAStoreInst(event) : !LLVMGetPreviousBasicBlock(visit.block);
    LLVMUseRef use = event ? NULL : LLVMGetFirstUse(LLVMBasicBlockAsValue(visit.block));
    for (; use; use = LLVMGetNextUse(use)) {
      visit = (struct visit){LLVMGetInstructionParent(LLVMGetUser(use)), UINT32_MAX};
      if (unset_facts_of(lowering, visit.block)->visit != search)
        must_succeed(bytes_append(&pending, &visit, sizeof visit));
      unset_facts_of(lowering, visit.block)->visit = search;
    }
  }
  bytes_free(&pending);
  return found;
}

/* Notes that a value may be unset, and gives it a mask if it is live. Returns whether that is news.
 */
static bool note_unset(struct lowering *lowering, LLVMValueRef value, uint32_t origin) {
  struct unset_facts *facts = unset_facts_of(lowering, value);
  if (facts->may_be_unset)
    return false;
  facts->may_be_unset = true;
  facts->origin = origin;
  if (!facts_of(lowering, value)->live)
    return true;
  /* Further masks stay in the frame, for the reason that live_values.h gives. */
  struct function *function = function_of(lowering, value);
  bool has_room = checker_of(lowering)->mask_counts[function->index]++ < most_registers(function);
  facts->mask = add_counter(lowering, has_room ? function : NULL);
  return true;
}

static bool follow_load(struct lowering *lowering, LLVMValueRef load, LLVMValueRef pointer) {
  const struct live_value *live = variable_at(lowering, pointer);
  if (live)
    return unset_facts_of(lowering, pointer)->mask && note_unset(lowering, load, live->object);
  return note_unset(lowering, load, target_of(lowering, pointer));
}

static bool follow(struct lowering *lowering, LLVMValueRef at) {
  if (LLVMIsAStoreInst(at))
    return variable_at(lowering, LLVMGetOperand(at, 1)) &&
           unset_facts_of(lowering, LLVMGetOperand(at, 0))->may_be_unset &&
           note_unset(lowering, LLVMGetOperand(at, 1), 0);
  if (!is_vector(at))
    return false;
  if (LLVMIsALoadInst(at))
    return follow_load(lowering, at, LLVMGetOperand(at, 0));
  if (builtin_called(at)->copies_lanes)
    return note_unset(lowering, at, target_of(lowering, LLVMGetOperand(at, 1)));
  for (unsigned i = 0; moves_lanes(at) && i < ir_operand_count(at); i++) {
    const struct unset_facts *source = unset_facts_of(lowering, LLVMGetOperand(at, i));
    if (source->may_be_unset && is_vector(LLVMGetOperand(at, i)))
      return note_unset(lowering, at, source->origin);
  }
  return false;
}

void find_unset(struct lowering *lowering) {
  if (!CHECKS(lowering, UNINITIALIZED))
    return;
  checker_of(lowering)->mask_counts =
      must(arena_array(lowering->arena, lowering->function_count, sizeof(unsigned)));
  FOR_EACH_INSTRUCTION (at, lowering)
    if (declared_variable(at))
      unset_facts_of(lowering, declared_variable(at))->declaration = at;
  FOR_EACH_INSTRUCTION (at, lowering)
    if (variable_at(lowering, at) && may_be_read_unset(lowering, at))
      note_unset(lowering, at, 0);
  for (bool changed = true; changed;) {
    changed = false;
    FOR_EACH_INSTRUCTION (at, lowering)
      changed |= follow(lowering, at);
  }
}
