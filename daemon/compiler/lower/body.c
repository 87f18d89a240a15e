/* Writes the instructions in order, with a label for each block and each point, and gotos between.
 */
#include "daemon/compiler/lower/check/checker.h"

#include <inttypes.h>

static bool used_elsewhere(LLVMValueRef instruction) {
  for (LLVMUseRef use = LLVMGetFirstUse(instruction); use; use = LLVMGetNextUse(use))
    if (LLVMIsAPHINode(LLVMGetUser(use)) ||
        LLVMGetInstructionParent(LLVMGetUser(use)) != LLVMGetInstructionParent(instruction))
      return true;
  return false;
}

static void define(struct lowering *lowering, LLVMValueRef instruction, const char *value) {
  const struct facts *facts = facts_of(lowering, instruction);
  const char *type = c_type(lowering, LLVMTypeOf(instruction));
  if (facts->cell) {
    cell_store(lowering, facts->cell, facts->cell->type, let(lowering, type, value));
  } else if (used_elsewhere(instruction)) {
    text_format(&lowering->declarations, "%s t%u;\n", type, facts->order);
    say(lowering, "t%u = %s;", facts->order, value);
  } else {
    say(lowering, "%s t%u = %s;", type, facts->order, value);
  }
}

/* An edge fills each phi's own variable, from which its block then defines it: all at once. */
static void write_edge(struct lowering *lowering, LLVMValueRef terminator, unsigned successor) {
  LLVMBasicBlockRef target = LLVMGetSuccessor(terminator, successor);
  for (LLVMValueRef phi = LLVMGetFirstInstruction(target); LLVMIsAPHINode(phi);
       phi = LLVMGetNextInstruction(phi)) {
    unsigned i = 0;
    while (LLVMGetIncomingBlock(phi, i) != LLVMGetInstructionParent(terminator))
      i++;
    say(lowering, "phi%u = %s;", facts_of(lowering, phi)->order,
        value_text(lowering, LLVMGetIncomingValue(phi, i)));
    unset_pass_on(lowering, phi, LLVMGetIncomingValue(phi, i));
  }
  say(lowering, "goto block%u;", facts_of(lowering, target)->order);
}

static void write_branch(struct lowering *lowering, LLVMValueRef branch) {
  if (LLVMIsConditional(branch)) {
    say(lowering, "if (%s) {", value_text(lowering, LLVMGetCondition(branch)));
    write_edge(lowering, branch, 0);
    say(lowering, "}");
  }
  write_edge(lowering, branch, LLVMGetNumSuccessors(branch) - 1);
}

static void write_switch(struct lowering *lowering, LLVMValueRef instruction) {
  say(lowering, "switch ((ulong)%s) {", operand_text(lowering, instruction, 0));
  for (unsigned i = 1; i < LLVMGetNumSuccessors(instruction); i++) {
    say(lowering, "case %lluUL:", LLVMConstIntGetZExtValue(llvm_case_value(instruction, i)));
    write_edge(lowering, instruction, i);
  }
  say(lowering, "}");
  write_edge(lowering, instruction, 0);
}

static void write_access(struct lowering *lowering, LLVMValueRef instruction) {
  bool writes = LLVMIsAStoreInst(instruction);
  LLVMValueRef pointer = LLVMGetOperand(instruction, writes);
  LLVMTypeRef type = LLVMTypeOf(writes ? LLVMGetOperand(instruction, 0) : instruction);
  const struct cell *cell = variable_at(lowering, pointer);
  const char *value = writes ? operand_text(lowering, instruction, 0) : NULL;
  if (cell && writes) {
    cell_store(lowering, cell, type, value);
  } else if (cell) {
    define(lowering, instruction, cell_load(lowering, cell, type));
  } else {
    struct place place =
        place_reach(lowering, (struct reach){.pointer = pointer,
                                             .bytes = (uint64_t)lanes_of(type) * lane_bytes(type),
                                             .alignment = LLVMGetAlignment(instruction),
                                             .action = writes ? ACTION_WRITE : ACTION_READ});
    place.is_volatile = LLVMGetVolatile(instruction);
    if (writes)
      watched_store(lowering, place, type, lanes_written(instruction), value,
                    unset_lanes(lowering, LLVMGetOperand(instruction, 0)));
    else
      define(lowering, instruction, watched_load(lowering, place, type, lanes_read(instruction)));
  }
}

static void write_point(struct lowering *lowering, Hd__Point__Kind kind) {
  uint32_t point = add_point(lowering, kind);
  if (kind == HD__POINT__KIND__BARRIER)
    epochs_pass(lowering, lowering->at, point);
  if (kind == HD__POINT__KIND__LOOP || kind == HD__POINT__KIND__BARRIER)
    say(lowering, "%s(%u);", kind == HD__POINT__KIND__LOOP ? "BURN_FUEL" : "BARRIER", point);
  say(lowering, "point%u:;", point);
}

static void write_instruction(struct lowering *lowering, LLVMValueRef instruction) {
  Hd__Point__Kind kind;
  uint32_t object;
  uint64_t offset;
  unset_follow(lowering, instruction);
  if (llvm_is_declaration(instruction) || known_address(lowering, instruction, &object, &offset))
    return;
  if (is_point(instruction, &kind)) {
    write_point(lowering, kind);
    return;
  }
  const char *value = NULL;
  switch (LLVMGetInstructionOpcode(instruction)) {
  case LLVMRet:
  case LLVMUnreachable:
    say(lowering, "COMPLETE;");
    break;
  case LLVMBr:
    write_branch(lowering, instruction);
    break;
  case LLVMSwitch:
    write_switch(lowering, instruction);
    break;
  case LLVMLoad:
  case LLVMStore:
    write_access(lowering, instruction);
    break;
  case LLVMPHI:
    value = spell(lowering, "phi%u", facts_of(lowering, instruction)->order);
    text_format(&lowering->declarations, "%s %s;\n", c_type(lowering, LLVMTypeOf(instruction)),
                value);
    break;
  case LLVMCall:
    value = write_call(lowering, instruction);
    break;
  default:
    value = computation_text(lowering, instruction);
  }
  if (!value)
    return;
  define(lowering, instruction, value);
  check_for_new_nan(lowering, instruction);
}

/* Each thread has its own copy of a struct that is passed by value. */
static void copy_struct_arguments(struct lowering *lowering) {
  for (unsigned i = 0; i < lowering->map->n_parameters; i++) {
    uint32_t copy = facts_of(lowering, LLVMGetParam(lowering->kernel, i))->object;
    if (!copy)
      continue;
    place_copy(lowering, place_of_object(lowering, copy),
               place_of_object(lowering, lowering->map->parameters[i]->object),
               object_at(lowering, copy)->size);
    watch_reset(lowering, copy, true);
  }
}

void write_body(struct lowering *lowering) {
  add_point(lowering, HD__POINT__KIND__ENTRY);
  copy_struct_arguments(lowering);
  epochs_begin(lowering);
  unset_begin(lowering);
  check_arguments_for_nan(lowering);
  FOR_EACH_BLOCK (block, lowering->kernel) {
    say(lowering, "block%u:;", facts_of(lowering, block)->order);
    for (lowering->at = LLVMGetFirstInstruction(block); lowering->at && !lowering->refusal;
         lowering->at = LLVMGetNextInstruction(lowering->at))
      write_instruction(lowering, lowering->at);
  }
}
