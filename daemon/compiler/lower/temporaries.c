#include "daemon/compiler/lower/temporaries.h"

#include "daemon/compiler/ir/simplify.h"
#include "daemon/compiler/lower/c_types.h"

#include <llvm-c/DebugInfo.h>

static bool only_holds_pointer_argument(LLVMValueRef variable) {
  unsigned stores = 0;
  for (LLVMUseRef use = LLVMGetFirstUse(variable); use; use = LLVMGetNextUse(use)) {
    LLVMValueRef user = LLVMGetUser(use);
    if (LLVMIsALoadInst(user))
      continue;
    if (!LLVMIsAStoreInst(user) || !LLVMIsAArgument(LLVMGetOperand(user, 0)) ||
        !ir_is_pointer(LLVMGetOperand(user, 0)))
      return false;
    stores++;
  }
  return stores == 1;
}

/* Runs mem2reg on all but the user's variables. It leaves a variable alone if its address is passed
 * to a call, so each is passed to a marker meanwhile. A pointer parameter of the kernel that is
 * never assigned to is promoted too: the debugger finds it among the arguments, in scope 0. */
static void promote(struct lowering *lowering) {
  LLVMContextRef context = LLVMGetModuleContext(lowering->module);
  LLVMTypeRef pointer = LLVMPointerTypeInContext(context, SPACE_PRIVATE);
  LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(context), &pointer, 1, false);
  LLVMValueRef keep = LLVMAddFunction(lowering->module, MARKER_PREFIX "keep", type);
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  FOR_EACH_INSTRUCTION (at, lowering) {
    LLVMValueRef variable = llvm_is_declaration(at) ? debug_declared_address(at) : NULL;
    if (!variable || !LLVMIsAAllocaInst(variable) || only_holds_pointer_argument(variable))
      continue;
    LLVMPositionBuilderBefore(builder, at);
    LLVMBuildCall2(builder, type, keep, &variable, 1, "");
  }
  LLVMDisposeBuilder(builder);
  run_passes(lowering->module, "function(mem2reg)");
  while (LLVMGetFirstUse(keep))
    LLVMInstructionEraseFromParent(LLVMGetUser(LLVMGetFirstUse(keep)));
}

static void drop_hints(struct lowering *lowering) {
  for (LLVMValueRef at = first_instruction(lowering), next; at; at = next) {
    next = next_instruction(lowering, at);
    bool declares = llvm_is_declaration(at) && debug_declared_address(at);
    if (builtin_called(at)->lowering == LOWER_HINT && !declares)
      LLVMInstructionEraseFromParent(at);
  }
}

static bool may_share_memory(LLVMValueRef a, LLVMValueRef b) {
  enum address_space one = ir_space(a), other = ir_space(b);
  if (one == SPACE_PRIVATE || other == SPACE_PRIVATE || other == SPACE_CONSTANT)
    return false;
  return one == other || one == SPACE_GENERIC || other == SPACE_GENERIC;
}

/* Natively a longer copy is a loop, whose reads and writes alternate. */
enum { LONGEST_STAGED_COPY = 128 };

static uint64_t staged_bytes(LLVMValueRef at) {
  if (builtin_called(at)->lowering != LOWER_COPY || !LLVMIsAConstantInt(LLVMGetOperand(at, 2)) ||
      !may_share_memory(LLVMGetOperand(at, 0), LLVMGetOperand(at, 1)))
    return 0;
  uint64_t bytes = LLVMConstIntGetZExtValue(LLVMGetOperand(at, 2));
  return bytes <= LONGEST_STAGED_COPY ? bytes : 0;
}

/* In `s[i] = s[i + 1]` with structs, every lane must read before any writes. So the one copy
 * becomes two, by way of a temporary. */
static void stage_copy(struct lowering *lowering, LLVMBuilderRef builder, LLVMValueRef copy,
                       uint64_t bytes) {
  LLVMPositionBuilderBefore(builder,
                            ir_first(LLVMGetBasicBlockParent(LLVMGetInstructionParent(copy))));
  LLVMSetCurrentDebugLocation2(builder, NULL);
  LLVMValueRef stage =
      LLVMBuildAlloca(builder, LLVMArrayType(integer_type(lowering, 1, 1), (unsigned)bytes), "");
  LLVMSetAlignment(stage, sizeof(uint64_t));
  LLVMPositionBuilderBefore(builder, copy);
  LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(copy));
  LLVMValueRef size = LLVMGetOperand(copy, 2);
  LLVMBuildMemCpy(builder, stage, sizeof(uint64_t), LLVMGetOperand(copy, 1),
                  (unsigned)ir_argument_alignment(copy, 1), size);
  LLVMBuildMemCpy(builder, LLVMGetOperand(copy, 0), (unsigned)ir_argument_alignment(copy, 0), stage,
                  sizeof(uint64_t), size);
  LLVMInstructionEraseFromParent(copy);
}

/* A hardware warp makes each step of a copy together, unless an instrument's code comes first. */
static void stage_copies(struct lowering *lowering) {
  Hd__Warps warps = lowering->map->warps;
  if (warps == HD__WARPS__NO_WARPS ||
      (warps == HD__WARPS__HARDWARE_WARPS && !lowering->instrument_count))
    return;
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(lowering->module));
  for (LLVMValueRef at = first_instruction(lowering), next; at; at = next) {
    next = next_instruction(lowering, at);
    uint64_t bytes = staged_bytes(at);
    if (bytes)
      stage_copy(lowering, builder, at, bytes);
  }
  LLVMDisposeBuilder(builder);
}

void promote_temporaries(struct lowering *lowering) {
  drop_hints(lowering);
  promote(lowering);
  drop_hints(lowering);
  stage_copies(lowering);
}
