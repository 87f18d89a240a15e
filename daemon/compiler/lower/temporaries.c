#include "daemon/compiler/lower/temporaries.h"

#include "daemon/compiler/ir/simplify.h"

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

void promote_temporaries(struct lowering *lowering) {
  drop_hints(lowering);
  promote(lowering);
  drop_hints(lowering);
}
