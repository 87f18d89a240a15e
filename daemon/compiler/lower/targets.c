#include "daemon/compiler/lower/targets.h"

#include "daemon/compiler/lower/live_values.h"

static uint64_t advanced(uint64_t offset, uint64_t count, uint64_t stride) {
  return stride ? POINTER_ADVANCED(offset, count, stride) : offset;
}

uint64_t walk_indices(struct lowering *lowering, LLVMValueRef gep, varying_index *varies,
                      void *context) {
  LLVMTypeRef type = LLVMGetGEPSourceElementType(gep);
  uint64_t offset = 0;
  for (unsigned i = 1; i < ir_operand_count(gep); i++) {
    LLVMValueRef index = LLVMGetOperand(gep, i);
    if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
      unsigned member = (unsigned)LLVMConstIntGetZExtValue(index);
      offset = advanced(offset, 1, LLVMOffsetOfElement(lowering->layout, type, member));
      type = LLVMStructGetTypeAtIndex(type, member);
      continue;
    }
    type = i > 1 ? LLVMGetElementType(type) : type;
    if (LLVMIsAConstantInt(index))
      offset = advanced(offset, (uint64_t)LLVMConstIntGetSExtValue(index), size_of(lowering, type));
    else if (size_of(lowering, type))
      varies(lowering, context, index, size_of(lowering, type));
  }
  return offset;
}

static void note_varying(struct lowering *lowering, void *context, LLVMValueRef index,
                         uint64_t stride) {
  (void)lowering, (void)index, (void)stride;
  *(bool *)context = true;
}

static bool keeps_target(LLVMValueRef value) {
  LLVMOpcode opcode = ir_opcode(value);
  return ir_is_pointer(value) && (opcode == LLVMGetElementPtr || opcode == LLVMAddrSpaceCast ||
                                  opcode == LLVMBitCast || opcode == LLVMFreeze);
}

bool known_address(struct lowering *lowering, LLVMValueRef value, uint32_t *object,
                   uint64_t *offset) {
  uint64_t sum = 0;
  bool varies = false;
  for (; keeps_target(value) && !varies; value = LLVMGetOperand(value, 0))
    if (ir_opcode(value) == LLVMGetElementPtr)
      sum = advanced(sum, walk_indices(lowering, value, note_varying, &varies), 1);
  *object = varies ? 0 : facts_of(lowering, value)->object;
  *offset = sum;
  return *object;
}

uint32_t target_of(struct lowering *lowering, LLVMValueRef pointer) {
  while (keeps_target(pointer))
    pointer = LLVMGetOperand(pointer, 0);
  const struct facts *facts = facts_of(lowering, pointer);
  return facts->object ? facts->object : LLVMIsAConstantExpr(pointer) ? ANY_OBJECT : facts->target;
}

static bool join(uint32_t *target, uint32_t other) {
  uint32_t before = *target;
  if (other && other != before)
    *target = before ? ANY_OBJECT : other;
  return *target != before;
}

/* A kept function's parameters point where the arguments of all its calls do. */
static bool trace_call(struct lowering *lowering, LLVMValueRef call, LLVMValueRef callee) {
  bool changed = join(&facts_of(lowering, call)->target, facts_of(lowering, callee)->target);
  for (unsigned i = 0; i < LLVMCountParams(callee); i++)
    if (ir_is_pointer(LLVMGetOperand(call, i)))
      changed |= join(&facts_of(lowering, LLVMGetParam(callee, i))->target,
                      target_of(lowering, LLVMGetOperand(call, i)));
  return changed;
}

/* Passes the targets of an instruction's operands on. Returns whether anything was learnt. */
static bool trace(struct lowering *lowering, LLVMValueRef at) {
  if (ir_defined_callee(at))
    return trace_call(lowering, at, ir_defined_callee(at));
  if (LLVMIsAReturnInst(at))
    return ir_operand_count(at) && ir_is_pointer(LLVMGetOperand(at, 0)) &&
           join(&facts_of(lowering, function_of(lowering, at)->value)->target,
                target_of(lowering, LLVMGetOperand(at, 0)));
  if (LLVMIsAStoreInst(at)) {
    struct live_value *live = variable_at(lowering, LLVMGetOperand(at, 1));
    LLVMValueRef value = LLVMGetOperand(at, 0);
    return live && ir_is_pointer(value) && join(&live->target, target_of(lowering, value));
  }
  if (!ir_is_pointer(at) || keeps_target(at))
    return false;
  uint32_t *target = &facts_of(lowering, at)->target;
  if (LLVMIsAPHINode(at) || LLVMIsASelectInst(at)) {
    bool changed = false;
    for (unsigned i = LLVMIsASelectInst(at) ? 1 : 0; i < ir_operand_count(at); i++)
      changed |= join(target, target_of(lowering, LLVMGetOperand(at, i)));
    return changed;
  }
  const struct live_value *live =
      LLVMIsALoadInst(at) ? variable_at(lowering, LLVMGetOperand(at, 0)) : NULL;
  return join(target, live ? live->target : ANY_OBJECT);
}

void find_targets(struct lowering *lowering) {
  FOR_EACH_INSTRUCTION (at, lowering)
    lowering->takes_addresses |= LLVMIsAPtrToIntInst(at) != NULL;
  for (bool changed = true; changed;) {
    changed = false;
    FOR_EACH_INSTRUCTION (at, lowering)
      changed |= trace(lowering, at);
  }
}
