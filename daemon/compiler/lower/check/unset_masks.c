/* Keeps a mask of unset lanes beside each value that unset_flow.c has picked.
 *
 * Moves pass masks on, and any other use of an unset lane is a finding. A scalar is tested as it is
 * loaded, so only vectors have masks in flight. Variables in memory have a shadow instead: see
 * shadow.c.
 *
 *   float2 v;        mask = 3;
 *   v.x = 1;         mask &= ~1;
 *   y = v.y;         if (mask & 2) RECORD_HIT(...); */
#include "daemon/compiler/lower/check/checker.h"

/* These two take the alloca or the instruction that a live value stands for. */
static const char *mask_of(struct lowering *lowering, LLVMValueRef value) {
  const struct live_value *mask = unset_facts_of(lowering, value)->mask;
  return live_load(lowering, mask, mask->type);
}

static void set_mask(struct lowering *lowering, LLVMValueRef value, const char *lanes) {
  const struct live_value *mask = unset_facts_of(lowering, value)->mask;
  live_store(
      lowering, mask, mask->type,
      format(lowering, "((%s) & %uU)", lanes, all_lanes(facts_of(lowering, value)->live->type)));
}

const char *unset_lanes(struct lowering *lowering, LLVMValueRef value) {
  const struct facts *facts = facts_of(lowering, value);
  if (!unset_facts_of(lowering, value)->may_be_unset || lanes_of(LLVMTypeOf(value)) == 1)
    return "0";
  return facts->live ? mask_of(lowering, value) : format(lowering, "u%u", facts->order);
}

void unset_define(struct lowering *lowering, LLVMValueRef instruction, const char *lanes) {
  const struct facts *facts = facts_of(lowering, instruction);
  if (facts->live) {
    set_mask(lowering, instruction, lanes);
    return;
  }
  declare(lowering, "uint u%u", facts->order);
  emit(lowering, "u%u = %s;", facts->order, lanes);
}

void unset_pass_on(struct lowering *lowering, LLVMValueRef phi, LLVMValueRef value) {
  if (unset_facts_of(lowering, phi)->may_be_unset)
    emit(lowering, "unset_phi%u = %s;", facts_of(lowering, phi)->order,
         unset_lanes(lowering, value));
}

static const char *operand_lanes(struct lowering *lowering, LLVMValueRef user, unsigned index) {
  return unset_lanes(lowering, LLVMGetOperand(user, index));
}

/* A lane that comes from nowhere, as a vector of three's fourth does, goes with the first. */
static const char *shuffled_mask(struct lowering *lowering, LLVMValueRef shuffle) {
  unsigned width = lanes_of(LLVMTypeOf(LLVMGetOperand(shuffle, 0)));
  const char *text = "0";
  for (unsigned lane = 0; lane < LLVMGetNumMaskElements(shuffle); lane++) {
    int source = LLVMGetMaskValue(shuffle, llvm_shuffle_source(shuffle, lane) < 0 ? 0 : lane);
    if (source >= 0)
      text = format(lowering, "%s | (%s >> %u & 1) << %u", text,
                    operand_lanes(lowering, shuffle, (unsigned)source / width),
                    (unsigned)source % width, lane);
  }
  return text;
}

static const char *moved_mask(struct lowering *lowering, LLVMValueRef move) {
  switch (LLVMGetInstructionOpcode(move)) {
  case LLVMShuffleVector:
    return shuffled_mask(lowering, move);
  case LLVMInsertElement:
    return format(lowering, "%s & ~(1U << %s)", operand_lanes(lowering, move, 0),
                  operand_text(lowering, move, 2));
  case LLVMSelect:
    return format(lowering, "%s ? %s : %s", operand_text(lowering, move, 0),
                  operand_lanes(lowering, move, 1), operand_lanes(lowering, move, 2));
  case LLVMPHI:
    declare(lowering, "uint unset_phi%u", facts_of(lowering, move)->order);
    return format(lowering, "unset_phi%u", facts_of(lowering, move)->order);
  default:
    return operand_lanes(lowering, move, 0);
  }
}

/* Tests the lanes that an instruction uses. A copy to memory, or to or from a kept function, is a
 * finding only if no lane is set. A message can name the lanes only if they are still in the order
 * in which they were loaded. */
static void check_use(struct lowering *lowering, LLVMValueRef user, LLVMValueRef value) {
  const char *lanes = unset_lanes(lowering, value);
  bool copies = LLVMIsAStoreInst(user) || builtin_called(user)->copies_lanes ||
                ir_defined_callee(user) || LLVMIsAReturnInst(user);
  if (LLVMIsAExtractElementInst(user))
    lanes = format(lowering, "(%s & 1U << %s)", lanes, operand_text(lowering, user, 1));
  LLVMValueRef loaded = value;
  if (lanes_of(LLVMTypeOf(value)) == 3 && LLVMIsAShuffleVectorInst(value) &&
      LLVMGetMaskValue(value, 0) == 0 && LLVMGetMaskValue(value, 1) == 1 &&
      LLVMGetMaskValue(value, 2) == 2)
    loaded = LLVMGetOperand(value, 0);
  emit_check(
      lowering, copies ? format(lowering, "%s == %u", lanes, all_lanes(LLVMTypeOf(value))) : lanes,
      CHECK_SITE(UNSET_LANE, .point = add_access_point(lowering),
                 .object = unset_facts_of(lowering, value)->origin,
                 .size = LLVMIsALoadInst(loaded) && !copies ? lanes_of(LLVMTypeOf(value)) : 0,
                 .operation = copies ? "copied" : "used"),
      format(lowering, "%s, 0, 0", lanes));
}

static void follow_variable(struct lowering *lowering, LLVMValueRef access) {
  bool writes = LLVMIsAStoreInst(access);
  LLVMValueRef variable = LLVMGetOperand(access, writes);
  const struct live_value *live = variable_at(lowering, variable);
  if (!live || !unset_facts_of(lowering, variable)->mask)
    return;
  if (writes)
    set_mask(lowering, variable, operand_lanes(lowering, access, 0));
  else if (lanes_of(live->type) > 1)
    unset_define(lowering, access, mask_of(lowering, variable));
  else
    emit_check(lowering, mask_of(lowering, variable),
               CHECK_SITE(UNSET_READ, .point = add_access_point(lowering), .object = live->object,
                          .action = ACTION_READ, .size = lane_bytes(live->type)),
               format(lowering, "POINTER_TO(%u), 0, 0", live->object));
}

static void forget(struct lowering *lowering, LLVMValueRef variable) {
  const struct facts *facts = facts_of(lowering, variable);
  if (!facts->live)
    shadow_reset(lowering, facts->object, false);
  else if (unset_facts_of(lowering, variable)->mask)
    set_mask(lowering, variable, "~0U");
}

/* A jump may pass over a declaration, so each variable starts out unset too. */
void unset_begin(struct lowering *lowering) {
  if (!CHECKS(lowering, UNINITIALIZED))
    return;
  for (LLVMValueRef at = ir_first(lowering->function->value); at; at = ir_next(at)) {
    LLVMValueRef declaration = unset_facts_of(lowering, at)->declaration;
    if (LLVMIsAAllocaInst(at) &&
        (!declaration || LLVMGetInstructionParent(declaration) !=
                             LLVMGetEntryBasicBlock(lowering->function->value)))
      forget(lowering, at);
  }
}

void unset_follow(struct lowering *lowering, LLVMValueRef instruction) {
  if (!CHECKS(lowering, UNINITIALIZED))
    return;
  if (declared_variable(instruction))
    forget(lowering, declared_variable(instruction));
  if (moves_lanes(instruction)) {
    if (unset_facts_of(lowering, instruction)->may_be_unset)
      unset_define(lowering, instruction, moved_mask(lowering, instruction));
    return;
  }
  for (unsigned i = 0; i < ir_operand_count(instruction); i++) {
    LLVMValueRef operand = LLVMGetOperand(instruction, i);
    if (lanes_of(LLVMTypeOf(operand)) > 1 && unset_facts_of(lowering, operand)->may_be_unset)
      check_use(lowering, instruction, operand);
  }
  if (LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction))
    follow_variable(lowering, instruction);
}
