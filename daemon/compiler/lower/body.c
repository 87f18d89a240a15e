#include "daemon/compiler/lower/body.h"

#include "daemon/compiler/lower/calls.h"
#include "daemon/compiler/lower/instrument.h"
#include "daemon/compiler/lower/points.h"
#include "daemon/compiler/lower/registers.h"
#include "daemon/compiler/lower/scopes.h"
#include "daemon/compiler/lower/swizzles.h"
#include "daemon/compiler/lower/targets.h"
#include "daemon/compiler/lower/values.h"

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
  if (facts->live) {
    live_store(lowering, facts->live, facts->live->type, let(lowering, type, value));
  } else if (used_elsewhere(instruction)) {
    text_format(&lowering->declarations, "%s t%u;\n", type, facts->order);
    emit(lowering, "t%u = %s;", facts->order, value);
  } else {
    emit(lowering, "%s t%u = %s;", type, facts->order, value);
  }
}

/* A block's phis all take their values at once, and one may read another. So an edge fills a second
 * variable for each, from which the block then defines the phi. */
static void write_edge(struct lowering *lowering, LLVMValueRef terminator, unsigned successor) {
  LLVMBasicBlockRef target = LLVMGetSuccessor(terminator, successor);
  for (LLVMValueRef phi = LLVMGetFirstInstruction(target); LLVMIsAPHINode(phi);
       phi = LLVMGetNextInstruction(phi)) {
    unsigned i = 0;
    while (LLVMGetIncomingBlock(phi, i) != LLVMGetInstructionParent(terminator))
      i++;
    emit(lowering, "phi%u = %s;", facts_of(lowering, phi)->order,
         value_text(lowering, LLVMGetIncomingValue(phi, i)));
    CALL_INSTRUMENTS(lowering, at_edge, lowering, phi, LLVMGetIncomingValue(phi, i));
  }
  emit(lowering, "goto block%u;", facts_of(lowering, target)->order);
}

static void write_branch(struct lowering *lowering, LLVMValueRef branch) {
  if (LLVMIsConditional(branch)) {
    emit(lowering, "if (%s) {", value_text(lowering, LLVMGetCondition(branch)));
    write_edge(lowering, branch, 0);
    emit(lowering, "}");
  }
  write_edge(lowering, branch, LLVMGetNumSuccessors(branch) - 1);
}

static void write_switch(struct lowering *lowering, LLVMValueRef instruction) {
  emit(lowering, "switch ((ulong)%s) {", operand_text(lowering, instruction, 0));
  for (unsigned i = 1; i < LLVMGetNumSuccessors(instruction); i++) {
    emit(lowering, "case %lluUL:", LLVMConstIntGetZExtValue(llvm_case_value(instruction, i)));
    write_edge(lowering, instruction, i);
  }
  emit(lowering, "}");
  write_edge(lowering, instruction, 0);
}

static void write_access(struct lowering *lowering, LLVMValueRef instruction) {
  bool writes = LLVMIsAStoreInst(instruction);
  LLVMValueRef pointer = LLVMGetOperand(instruction, writes);
  LLVMTypeRef type = LLVMTypeOf(writes ? LLVMGetOperand(instruction, 0) : instruction);
  const struct live_value *live = variable_at(lowering, pointer);
  const char *value = writes ? operand_text(lowering, instruction, 0) : NULL;
  if (live && writes) {
    live_store(lowering, live, type, value);
  } else if (live) {
    define(lowering, instruction, live_load(lowering, live, type));
  } else {
    struct place place = place_resolve(
        lowering, (struct reference){.pointer = pointer,
                                     .bytes = (uint64_t)lanes_of(type) * lane_bytes(type),
                                     .alignment = LLVMGetAlignment(instruction),
                                     .action = writes ? ACTION_WRITE : ACTION_READ});
    place.is_volatile = LLVMGetVolatile(instruction);
    if (writes)
      access_store(lowering, place, type, lanes_written(instruction), value,
                   LLVMGetOperand(instruction, 0));
    else
      define(lowering, instruction, access_load(lowering, place, type, lanes_read(instruction)));
  }
}

static void write_point(struct lowering *lowering, Hd__Point__Kind kind) {
  uint32_t point = add_point(lowering, kind);
  CALL_INSTRUMENTS(lowering, at_point, lowering, point);
  if (kind == HD__POINT__KIND__LOOP || kind == HD__POINT__KIND__BARRIER)
    emit(lowering, "%s(%u);", kind == HD__POINT__KIND__LOOP ? "BURN_FUEL" : "BARRIER", point);
  emit(lowering, "point%u:;", point);
}

static void write_instruction(struct lowering *lowering, LLVMValueRef instruction) {
  Hd__Point__Kind kind;
  uint32_t object;
  uint64_t offset;
  CALL_INSTRUMENTS(lowering, before_instruction, lowering);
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
    emit(lowering, "COMPLETE;");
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
    value = format(lowering, "phi%u", facts_of(lowering, instruction)->order);
    text_format(&lowering->declarations, "%s %s;\n", c_type(lowering, LLVMTypeOf(instruction)),
                value);
    break;
  case LLVMCall:
    if (!starts_with(ir_callee_name(instruction), MARKER_PREFIX))
      value = write_call(lowering, instruction);
    break;
  default:
    value = computation_text(lowering, instruction);
  }
  if (!value)
    return;
  define(lowering, instruction, value);
  CALL_INSTRUMENTS(lowering, after_value, lowering);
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
    CALL_INSTRUMENTS(lowering, at_struct_argument, lowering, copy);
  }
}

void write_body(struct lowering *lowering) {
  add_point(lowering, HD__POINT__KIND__ENTRY);
  copy_struct_arguments(lowering);
  CALL_INSTRUMENTS(lowering, at_entry, lowering);
  FOR_EACH_BLOCK (block, lowering->kernel) {
    emit(lowering, "block%u:;", facts_of(lowering, block)->order);
    for (lowering->at = LLVMGetFirstInstruction(block); lowering->at && !lowering->refusal;
         lowering->at = LLVMGetNextInstruction(lowering->at))
      write_instruction(lowering, lowering->at);
  }
}
