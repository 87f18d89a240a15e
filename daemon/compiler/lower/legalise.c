#include "daemon/compiler/lower/legalise.h"

#include "daemon/compiler/lower/c_types.h"

#include <llvm-c/DebugInfo.h>
#include <sys/param.h>

static const char *const updates[] = {
    [LLVMAtomicRMWBinOpXchg] = "exchange",   [LLVMAtomicRMWBinOpAdd] = "fetch_add",
    [LLVMAtomicRMWBinOpSub] = "fetch_sub",   [LLVMAtomicRMWBinOpAnd] = "fetch_and",
    [LLVMAtomicRMWBinOpNand] = "fetch_nand", [LLVMAtomicRMWBinOpOr] = "fetch_or",
    [LLVMAtomicRMWBinOpXor] = "fetch_xor",   [LLVMAtomicRMWBinOpMax] = "fetch_max",
    [LLVMAtomicRMWBinOpMin] = "fetch_min",   [LLVMAtomicRMWBinOpUMax] = "fetch_umax",
    [LLVMAtomicRMWBinOpUMin] = "fetch_umin", [LLVMAtomicRMWBinOpFAdd] = "fetch_add",
    [LLVMAtomicRMWBinOpFSub] = "fetch_sub",  [LLVMAtomicRMWBinOpFMax] = "fetch_max",
    [LLVMAtomicRMWBinOpFMin] = "fetch_min",
};

/* It puts instructions before the one in hand. */
struct rewriter {
  struct lowering *lowering;
  LLVMBuilderRef builder;
};

/* The call has no order, and so gets the strongest. One declaration serves all types. */
static LLVMValueRef call_atomic(const struct rewriter *rewriter, const char *operation,
                                LLVMTypeRef result, LLVMValueRef *arguments, unsigned count) {
  LLVMModuleRef module = rewriter->lowering->module;
  const char *name = format(rewriter->lowering, "__atomic_%s_n", operation);
  LLVMTypeRef type = LLVMFunctionType(result, NULL, 0, true);
  LLVMValueRef callee = LLVMGetNamedFunction(module, name);
  return LLVMBuildCall2(rewriter->builder, type,
                        callee ? callee : LLVMAddFunction(module, name, type), arguments, count,
                        "");
}

/* clang only ever takes the pair of the old value and the success apart. */
static void replace_compare_and_swap(const struct rewriter *rewriter, LLVMValueRef at) {
  LLVMValueRef arguments[] = {LLVMGetOperand(at, 0), LLVMGetOperand(at, 1), LLVMGetOperand(at, 2)};
  LLVMValueRef old = call_atomic(rewriter, "cmpxchg", LLVMTypeOf(arguments[1]), arguments, 3);
  while (LLVMGetFirstUse(at)) {
    LLVMValueRef member = LLVMGetUser(LLVMGetFirstUse(at));
    LLVMReplaceAllUsesWith(member,
                           *LLVMGetIndices(member)
                               ? LLVMBuildICmp(rewriter->builder, LLVMIntEQ, old, arguments[1], "")
                               : old);
    LLVMInstructionEraseFromParent(member);
  }
}

static LLVMValueRef byte_at(const struct rewriter *rewriter, LLVMValueRef pointer, unsigned byte) {
  LLVMValueRef index = LLVMConstInt(integer_type(rewriter->lowering, 8, 1), byte, false);
  return LLVMBuildGEP2(rewriter->builder, integer_type(rewriter->lowering, 1, 1), pointer, &index,
                       1, "");
}

/* How many bytes a scalar integer has in memory, if no type of OpenCL C has so many. Otherwise 0.
 */
static unsigned odd_bytes(LLVMTypeRef type) {
  unsigned bytes = howmany(integer_bits(type), 8);
  return lanes_of(type) == 1 && !powerof2(bytes) ? bytes : 0;
}

static LLVMValueRef load_bytes(const struct rewriter *rewriter, LLVMValueRef load) {
  LLVMBuilderRef builder = rewriter->builder;
  LLVMTypeRef type = LLVMTypeOf(load);
  LLVMValueRef value = LLVMConstNull(type);
  for (unsigned i = 0; i < odd_bytes(type); i++) {
    LLVMValueRef byte = LLVMBuildLoad2(builder, integer_type(rewriter->lowering, 1, 1),
                                       byte_at(rewriter, LLVMGetOperand(load, 0), i), "");
    byte = LLVMBuildZExt(builder, byte, type, "");
    byte = LLVMBuildShl(builder, byte, LLVMConstInt(type, 8ULL * i, false), "");
    value = LLVMBuildOr(builder, value, byte, "");
  }
  return value;
}

static void store_bytes(const struct rewriter *rewriter, LLVMValueRef store) {
  LLVMBuilderRef builder = rewriter->builder;
  LLVMValueRef value = LLVMGetOperand(store, 0);
  for (unsigned i = 0; i < odd_bytes(LLVMTypeOf(value)); i++) {
    LLVMValueRef byte =
        LLVMBuildLShr(builder, value, LLVMConstInt(LLVMTypeOf(value), 8ULL * i, false), "");
    LLVMBuildStore(builder,
                   LLVMBuildTrunc(builder, byte, integer_type(rewriter->lowering, 1, 1), ""),
                   byte_at(rewriter, LLVMGetOperand(store, 1), i));
  }
}

/* For some of its atomics, clang casts the pointer to another space by way of an integer. */
static void undo_space_casts(LLVMValueRef atomic) {
  for (unsigned i = 0; i < LLVMGetNumArgOperands(atomic); i++) {
    LLVMValueRef pointer = LLVMGetOperand(atomic, i);
    if (ir_opcode(pointer) == LLVMIntToPtr && ir_opcode(LLVMGetOperand(pointer, 0)) == LLVMPtrToInt)
      LLVMSetOperand(atomic, i, LLVMGetOperand(LLVMGetOperand(pointer, 0), 0));
  }
}

static bool is_atomic(LLVMValueRef load_or_store) {
  return LLVMGetOrdering(load_or_store) != LLVMAtomicOrderingNotAtomic;
}

/* Returns whether the instruction has been replaced. */
static bool replace(const struct rewriter *rewriter, LLVMValueRef at) {
  LLVMTypeRef type = LLVMTypeOf(at);
  LLVMValueRef first = ir_operand_count(at) ? LLVMGetOperand(at, 0) : NULL;
  LLVMValueRef replacement = NULL;
  if (LLVMIsAAtomicRMWInst(at) && LLVMGetAtomicRMWBinOp(at) < COUNT(updates))
    replacement = call_atomic(rewriter, updates[LLVMGetAtomicRMWBinOp(at)], type,
                              (LLVMValueRef[]){first, LLVMGetOperand(at, 1)}, 2);
  else if (LLVMIsAAtomicCmpXchgInst(at))
    replace_compare_and_swap(rewriter, at);
  else if (LLVMIsAFenceInst(at))
    call_atomic(rewriter, "fence", type, NULL, 0);
  else if (LLVMIsALoadInst(at) && is_atomic(at))
    replacement = call_atomic(rewriter, "load", type, &first, 1);
  else if (LLVMIsAStoreInst(at) && is_atomic(at))
    call_atomic(rewriter, "store", type, (LLVMValueRef[]){LLVMGetOperand(at, 1), first}, 2);
  else if (LLVMIsALoadInst(at) && odd_bytes(type))
    replacement = load_bytes(rewriter, at);
  else if (LLVMIsAStoreInst(at) && odd_bytes(LLVMTypeOf(first)))
    store_bytes(rewriter, at);
  else
    return false;
  if (replacement)
    LLVMReplaceAllUsesWith(at, replacement);
  return true;
}

static void legalise_function(const struct rewriter *rewriter, LLVMValueRef function) {
  for (LLVMValueRef at = ir_first(function), next; at; at = next) {
    LLVMPositionBuilderBefore(rewriter->builder, at);
    LLVMSetCurrentDebugLocation2(rewriter->builder, LLVMInstructionGetDebugLoc(at));
    bool is_replaced = replace(rewriter, at);
    next = ir_next(at);
    if (is_replaced)
      LLVMInstructionEraseFromParent(at);
  }
  for (LLVMValueRef at = ir_first(function); at; at = ir_next(at))
    if (starts_with(ir_callee_name(at), "__atomic_"))
      undo_space_casts(at);
}

void legalise(struct lowering *lowering) {
  struct rewriter rewriter = {lowering,
                              LLVMCreateBuilderInContext(LLVMGetModuleContext(lowering->module))};
  for (LLVMValueRef function = LLVMGetFirstFunction(lowering->module); function;
       function = LLVMGetNextFunction(function))
    if (!LLVMIsDeclaration(function))
      legalise_function(&rewriter, function);
  LLVMDisposeBuilder(rewriter.builder);
}
