/* Checks each subscript of an array that lies within something larger, such as a row or a struct's
 * member, where the check of the whole object would let an overrun through.
 *
 *   grid[y][x] = 0;      if ((ulong)x >= WIDTH) RECORD_HIT(...);
 *
 * A marker is planted before the access, as soon as the kernel is inlined, so that the index counts
 * as used there and is kept across any point in between. Only subscripts that lead straight to an
 * access count, since a pointer may be one past the end. Subscripts of vectors are checked too. */
#include "daemon/compiler/lower/check/checker.h"

#include <llvm-c/DebugInfo.h>

/* Its arguments are a pointer, an index and the length of the array that the index is for. For a
 * vector the pointer is null. */
#define INDEX_MARKER MARKER_PREFIX "index"

struct marking {
  LLVMBuilderRef builder;
  LLVMModuleRef module;
  LLVMTypeRef integer;
};

static bool is_whole_object(LLVMValueRef pointer, LLVMTypeRef type) {
  return (LLVMIsAAllocaInst(pointer) && LLVMGetAllocatedType(pointer) == type) ||
         (LLVMIsAGlobalVariable(pointer) && LLVMGlobalGetValueType(pointer) == type);
}

/* An array of one element may be the open end of a struct. */
static void mark_index(const struct marking *marking, LLVMValueRef pointer, LLVMValueRef index,
                       uint64_t length) {
  if (length <= 1 || (LLVMIsAConstantInt(index) && LLVMConstIntGetZExtValue(index) < length))
    return;
  LLVMValueRef arguments[] = {pointer, index, LLVMConstInt(marking->integer, length, false)};
  LLVMTypeRef type =
      LLVMFunctionType(LLVMVoidTypeInContext(LLVMGetModuleContext(marking->module)), NULL, 0, true);
  LLVMValueRef marker = LLVMGetNamedFunction(marking->module, INDEX_MARKER);
  LLVMBuildCall2(marking->builder, type,
                 marker ? marker : LLVMAddFunction(marking->module, INDEX_MARKER, type), arguments,
                 COUNT(arguments), "");
}

static void mark_pointer(const struct marking *marking, LLVMValueRef pointer) {
  for (LLVMValueRef gep = pointer; LLVMIsAGetElementPtrInst(gep); gep = LLVMGetOperand(gep, 0)) {
    LLVMTypeRef type = LLVMGetGEPSourceElementType(gep);
    if (ir_operand_count(gep) == 3 && LLVMGetTypeKind(type) == LLVMArrayTypeKind &&
        !is_whole_object(LLVMGetOperand(gep, 0), type))
      mark_index(marking, pointer, LLVMGetOperand(gep, 2), LLVMGetArrayLength(type));
    if (!LLVMIsNull(LLVMGetOperand(gep, 1)))
      return;
  }
}

static void mark_lane(const struct marking *marking, LLVMValueRef instruction) {
  LLVMTypeRef pointer = LLVMPointerTypeInContext(LLVMGetModuleContext(marking->module), 0);
  mark_index(marking, LLVMConstNull(pointer),
             LLVMGetOperand(instruction, ir_operand_count(instruction) - 1),
             lanes_of(LLVMTypeOf(LLVMGetOperand(instruction, 0))));
}

void mark_subscripts(struct lowering *lowering) {
  if (!CHECKS(lowering, OUT_OF_BOUNDS))
    return;
  LLVMContextRef context = LLVMGetModuleContext(lowering->module);
  struct marking marking = {LLVMCreateBuilderInContext(context), lowering->module,
                            LLVMInt64TypeInContext(context)};
  FOR_EACH_INSTRUCTION (at, lowering) {
    enum builtin_lowering call = builtin_called(at)->lowering;
    LLVMPositionBuilderBefore(marking.builder, at);
    LLVMSetCurrentDebugLocation2(marking.builder, LLVMInstructionGetDebugLoc(at));
    if (LLVMIsALoadInst(at) || call == LOWER_ATOMIC || call == LOWER_COPY)
      mark_pointer(&marking, LLVMGetOperand(at, 0));
    if (LLVMIsAStoreInst(at) || call == LOWER_COPY)
      mark_pointer(&marking, LLVMGetOperand(at, 1));
    if (LLVMIsAExtractElementInst(at) || LLVMIsAInsertElementInst(at))
      mark_lane(&marking, at);
  }
  LLVMDisposeBuilder(marking.builder);
}

void check_subscript(struct lowering *lowering, LLVMValueRef instruction) {
  if (!equal(ir_callee_name(instruction), INDEX_MARKER))
    return;
  uint64_t length = LLVMConstIntGetZExtValue(LLVMGetOperand(instruction, 2));
  const char *index = let(lowering, "long", signed_text(lowering, LLVMGetOperand(instruction, 1)));
  emit_check(
      lowering, format(lowering, "(ulong)%s >= %s", index, operand_text(lowering, instruction, 2)),
      CHECK_SITE(INDEX, .point = add_access_point(lowering),
                 .object = target_of(lowering, LLVMGetOperand(instruction, 0)), .size = length),
      format(lowering, "%s, %s, 0", index, operand_text(lowering, instruction, 0)));
}
