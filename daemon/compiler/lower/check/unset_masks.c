/* Keeps a mask of unset lanes beside each value and cell that unset_flow.c has picked. Moves pass
 * masks on, and any other use of an unset lane is a finding. A scalar is tested as it is loaded, so
 * only vectors have masks in flight. Memory is watch.c's. */
#include "daemon/compiler/ir/metadata.h"
#include "daemon/compiler/lower/check/checker.h"

LLVMValueRef declared_variable(LLVMValueRef instruction) {
  if (!llvm_is_declaration(instruction) || debug_is_parameter(LLVMGetOperand(instruction, 1)))
    return NULL;
  return LLVMIsAAllocaInst(debug_declared_address(instruction));
}

static const char *mask_of(struct lowering *lowering, const struct cell *cell) {
  return cell_load(lowering, cell->unset, cell->unset->type);
}

static void set_mask(struct lowering *lowering, const struct cell *cell, const char *lanes) {
  cell_store(lowering, cell->unset, cell->unset->type,
             spell(lowering, "((%s) & %uU)", lanes, all_lanes(cell->type)));
}

const char *unset_lanes(struct lowering *lowering, LLVMValueRef value) {
  const struct facts *facts = facts_of(lowering, value);
  if (!facts->may_be_unset || lanes_of(LLVMTypeOf(value)) == 1)
    return "0";
  return facts->cell ? mask_of(lowering, facts->cell) : spell(lowering, "u%u", facts->order);
}

void unset_define(struct lowering *lowering, LLVMValueRef instruction, const char *lanes) {
  const struct facts *facts = facts_of(lowering, instruction);
  if (facts->cell) {
    set_mask(lowering, facts->cell, lanes);
    return;
  }
  text_format(&lowering->declarations, "uint u%u;\n", facts->order);
  say(lowering, "u%u = %s;", facts->order, lanes);
}

void unset_pass_on(struct lowering *lowering, LLVMValueRef phi, LLVMValueRef value) {
  if (facts_of(lowering, phi)->may_be_unset)
    say(lowering, "unset_phi%u = %s;", facts_of(lowering, phi)->order,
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
    int source = LLVMGetMaskValue(shuffle, LLVMGetMaskValue(shuffle, lane) < 0 ? 0 : lane);
    if (source >= 0)
      text = spell(lowering, "%s | (%s >> %u & 1) << %u", text,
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
    return spell(lowering, "%s & ~(1U << %s)", operand_lanes(lowering, move, 0),
                 operand_text(lowering, move, 2));
  case LLVMSelect:
    return spell(lowering, "%s ? %s : %s", operand_text(lowering, move, 0),
                 operand_lanes(lowering, move, 1), operand_lanes(lowering, move, 2));
  case LLVMPHI:
    text_format(&lowering->declarations, "uint unset_phi%u;\n", facts_of(lowering, move)->order);
    return spell(lowering, "unset_phi%u", facts_of(lowering, move)->order);
  default:
    return operand_lanes(lowering, move, 0);
  }
}

/* Lanes can be named only as they were loaded. */
static void check_use(struct lowering *lowering, LLVMValueRef user, LLVMValueRef value) {
  const char *lanes = unset_lanes(lowering, value);
  bool copies = LLVMIsAStoreInst(user) || builtin_called(user)->copies_lanes;
  if (LLVMIsAExtractElementInst(user))
    lanes = spell(lowering, "(%s & 1U << %s)", lanes, operand_text(lowering, user, 1));
  LLVMValueRef loaded = value;
  if (lanes_of(LLVMTypeOf(value)) == 3 && LLVMIsAShuffleVectorInst(value) &&
      LLVMGetMaskValue(value, 0) == 0 && LLVMGetMaskValue(value, 1) == 1 &&
      LLVMGetMaskValue(value, 2) == 2)
    loaded = LLVMGetOperand(value, 0);
  sense(lowering, copies ? spell(lowering, "%s == %u", lanes, all_lanes(LLVMTypeOf(value))) : lanes,
        CHECK_SITE(UNSET_LANE, .point = add_check_point(lowering),
                   .object = facts_of(lowering, value)->origin,
                   .size = LLVMIsALoadInst(loaded) && !copies ? lanes_of(LLVMTypeOf(value)) : 0,
                   .operation = copies ? "copied" : "used"),
        spell(lowering, "%s, 0, 0", lanes));
}

static void follow_variable(struct lowering *lowering, LLVMValueRef access) {
  bool writes = LLVMIsAStoreInst(access);
  const struct cell *cell = variable_at(lowering, LLVMGetOperand(access, writes));
  if (!cell || !cell->unset)
    return;
  if (writes)
    set_mask(lowering, cell, operand_lanes(lowering, access, 0));
  else if (lanes_of(cell->type) > 1)
    unset_define(lowering, access, mask_of(lowering, cell));
  else
    sense(lowering, mask_of(lowering, cell),
          CHECK_SITE(UNSET_READ, .point = add_check_point(lowering), .object = cell->object,
                     .action = ACTION_READ, .size = lane_bytes(cell->type)),
          spell(lowering, "POINTER_TO(%u), 0, 0", cell->object));
}

static void forget(struct lowering *lowering, LLVMValueRef variable) {
  const struct facts *facts = facts_of(lowering, variable);
  if (!facts->cell)
    watch_reset(lowering, facts->object, false);
  else if (facts->cell->unset)
    set_mask(lowering, facts->cell, "~0U");
}

/* A jump may pass over a declaration, so each variable starts out unset too. */
void unset_begin(struct lowering *lowering) {
  if (!CHECKS(lowering, UNINITIALIZED))
    return;
  for (LLVMValueRef at = ir_first(lowering->kernel); at; at = ir_next(at)) {
    LLVMValueRef declaration = facts_of(lowering, at)->declaration;
    if (LLVMIsAAllocaInst(at) && (!declaration || LLVMGetInstructionParent(declaration) !=
                                                      LLVMGetEntryBasicBlock(lowering->kernel)))
      forget(lowering, at);
  }
}

void unset_follow(struct lowering *lowering, LLVMValueRef instruction) {
  if (!CHECKS(lowering, UNINITIALIZED))
    return;
  if (declared_variable(instruction))
    forget(lowering, declared_variable(instruction));
  if (moves_lanes(instruction)) {
    if (facts_of(lowering, instruction)->may_be_unset)
      unset_define(lowering, instruction, moved_mask(lowering, instruction));
    return;
  }
  for (unsigned i = 0; i < ir_operand_count(instruction); i++) {
    LLVMValueRef operand = LLVMGetOperand(instruction, i);
    if (lanes_of(LLVMTypeOf(operand)) > 1 && facts_of(lowering, operand)->may_be_unset)
      check_use(lowering, instruction, operand);
  }
  if (LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction))
    follow_variable(lowering, instruction);
}
