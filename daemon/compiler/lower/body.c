#include "daemon/compiler/lower/body.h"

#include "daemon/compiler/lower/calls.h"
#include "daemon/compiler/lower/instrument.h"
#include "daemon/compiler/lower/kept_calls.h"
#include "daemon/compiler/lower/outline.h"
#include "daemon/compiler/lower/points.h"
#include "daemon/compiler/lower/registers.h"
#include "daemon/compiler/lower/routes.h"
#include "daemon/compiler/lower/scopes.h"
#include "daemon/compiler/lower/spans.h"
#include "daemon/compiler/lower/spins.h"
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
    declare(lowering, "%s t%u", type, facts->order);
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
  write_spin_entry(lowering, terminator, target);
  write_jump(lowering, target);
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

/* Returns the value of a load. */
static const char *write_access(struct lowering *lowering, LLVMValueRef instruction) {
  bool writes = LLVMIsAStoreInst(instruction);
  LLVMValueRef pointer = LLVMGetOperand(instruction, writes);
  LLVMTypeRef type = LLVMTypeOf(writes ? LLVMGetOperand(instruction, 0) : instruction);
  const struct live_value *live = variable_at(lowering, pointer);
  const char *value = writes ? operand_text(lowering, instruction, 0) : NULL;
  if (live && !writes)
    return live_load(lowering, live, type);
  if (live) {
    live_store(lowering, live, type, value);
    return NULL;
  }
  struct place place = place_resolve(
      lowering, (struct reference){.pointer = pointer,
                                   .bytes = (uint64_t)lanes_of(type) * lane_bytes(type),
                                   .alignment = LLVMGetAlignment(instruction),
                                   .action = writes ? ACTION_WRITE : ACTION_READ});
  place.is_volatile = LLVMGetVolatile(instruction);
  if (!writes)
    return access_load(lowering, place, type, lanes_read(instruction));
  access_store(lowering, place, type, lanes_written(instruction), value,
               LLVMGetOperand(instruction, 0));
  return NULL;
}

/* A load, a store, or a call to a built-in. */
static const char *write_effect(struct lowering *lowering, LLVMValueRef instruction) {
  bool outlined = facts_of(lowering, instruction)->is_outlined;
  span_before_effect(lowering, instruction);
  if (outlined)
    outline_begin(lowering);
  const char *value = LLVMIsACallInst(instruction) ? write_call(lowering, instruction)
                                                   : write_access(lowering, instruction);
  return outlined ? outline_end(lowering, LLVMTypeOf(instruction), value) : value;
}

static void write_point(struct lowering *lowering, Hd__Point__Kind kind) {
  if (kind == HD__POINT__KIND__STATEMENT || kind == HD__POINT__KIND__RETURNED)
    span_pause(lowering);
  else
    span_close(lowering);
  uint32_t point = add_point(lowering, kind);
  CALL_INSTRUMENTS(lowering, at_point, lowering, point);
  switch (kind) {
  case HD__POINT__KIND__CALL:
    write_kept_call(lowering, point);
    return;
  case HD__POINT__KIND__JOIN:
    write_join(lowering, point);
    return;
  case HD__POINT__KIND__SPIN:
    write_spin(lowering, point);
    break;
  case HD__POINT__KIND__LOOP:
    emit(lowering, "BURN_FUEL(%u);", point);
    break;
  case HD__POINT__KIND__BARRIER:
    lowering->function->map->waits = true;
    emit(lowering, "BARRIER(%u);", point);
    break;
  case HD__POINT__KIND__LOCKSTEP:
    emit(lowering, "YIELD(%u);", point);
    break;
  default:
    break;
  }
  emit(lowering, "point%u:;", point);
}

static void write_terminator(struct lowering *lowering, LLVMValueRef end) {
  span_close(lowering);
  write_region_entries(lowering, LLVMGetInstructionParent(end));
  if (LLVMIsABranchInst(end))
    write_branch(lowering, end);
  else if (LLVMIsASwitchInst(end))
    write_switch(lowering, end);
  else if (LLVMIsAReturnInst(end) && lowering->function->index)
    emit(lowering, "RETURN(%s);", ir_operand_count(end) ? operand_text(lowering, end, 0) : "0");
  else if (lowering->region || lowering->function->index)
    emit(lowering, "LEAVE(0, WORD_COMPLETED);");
  else
    emit(lowering, "COMPLETE;");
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
    if (kind == HD__POINT__KIND__CALL && LLVMGetFirstUse(instruction))
      define(lowering, instruction, kept_call_result(lowering, instruction));
    return;
  }
  const char *value = NULL;
  if (LLVMIsATerminatorInst(instruction)) {
    write_terminator(lowering, instruction);
  } else if (LLVMIsAPHINode(instruction)) {
    value = format(lowering, "phi%u", facts_of(lowering, instruction)->order);
    declare(lowering, "%s %s", c_type(lowering, LLVMTypeOf(instruction)), value);
  } else if (LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction) ||
             LLVMIsACallInst(instruction)) {
    if (!starts_with(ir_callee_name(instruction), MARKER_PREFIX))
      value = write_effect(lowering, instruction);
  } else {
    value = computation_text(lowering, instruction);
  }
  if (value)
    define(lowering, instruction, value);
  if (value && !LLVMIsALoadInst(instruction))
    CALL_INSTRUMENTS(lowering, after_value, lowering);
}

static void write_block(struct lowering *lowering, LLVMBasicBlockRef block) {
  emit(lowering, "block%u:;", facts_of(lowering, block)->order);
  bool joined = false;
  for (lowering->at = LLVMGetFirstInstruction(block); lowering->at && !lowering->refusal;
       lowering->at = LLVMGetNextInstruction(lowering->at)) {
    if (!joined && !LLVMIsAPHINode(lowering->at)) {
      write_pointless_join(lowering, block);
      joined = true;
    }
    write_instruction(lowering, lowering->at);
  }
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

static void write_function(struct lowering *lowering, struct function *function) {
  lowering->function = function;
  lowering->at = NULL;
  function->map->first_point = (uint32_t)lowering->map->n_points;
  if (function->index)
    write_kept_head(lowering);
  else
    copy_struct_arguments(lowering);
  CALL_INSTRUMENTS(lowering, at_entry, lowering);
  FOR_EACH_BLOCK (block, function->value)
    write_block(lowering, block);
  function->map->end_point = (uint32_t)lowering->map->n_points;
  function->map->body = text_finish(&lowering->body, lowering->arena);
}

/* A function is written before those that call it. */
void write_bodies(struct lowering *lowering) {
  lowering->function = lowering->functions[0];
  add_point(lowering, HD__POINT__KIND__ENTRY);
  for (size_t i = lowering->function_count; i-- && !lowering->refusal;)
    write_function(lowering, lowering->functions[i]);
}
