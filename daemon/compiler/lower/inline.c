#include "daemon/compiler/lower/inline.h"

#include "daemon/compiler/ir/simplify.h"

#include <llvm-c/DebugInfo.h>

/* A thread's word holds the level down to which it steps, and each call takes two levels. */
enum { MAX_CALL_DEPTH = WORD_LEVEL_MAX / 2 };

struct visit {
  bool open;
  unsigned height; /* 0 until it is done */
};

/* Refuses what cannot be inlined. Returns how deep the calls from `function` nest, counting itself.
 */
static unsigned check_calls(struct lowering *lowering, struct table *visits, LLVMValueRef function,
                            unsigned depth) {
  struct visit *visit = table_at(visits, function);
  if (visit->open)
    refuse(lowering, "%s is called recursively", plain_name(lowering, ir_name(function)));
  if (depth + visit->height > MAX_CALL_DEPTH)
    refuse(lowering, "calls nest more than %d deep", MAX_CALL_DEPTH);
  if (!LLVMGetSubprogram(function))
    refuse(lowering, "%s is marked 'nodebug'", plain_name(lowering, ir_name(function)));
  if (lowering->refusal || visit->height)
    return visit->height;
  visit->open = true;
  unsigned highest = 0;
  for (LLVMValueRef at = ir_first(function); at; at = ir_next(at)) {
    lowering->at = at;
    LLVMValueRef callee = ir_defined_callee(at);
    unsigned height = callee ? check_calls(lowering, visits, callee, depth + 1) : 0;
    highest = height > highest ? height : highest;
  }
  *visit = (struct visit){.height = highest + 1};
  return visit->height;
}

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
static void promote_temporaries(struct lowering *lowering) {
  LLVMContextRef context = LLVMGetModuleContext(lowering->module);
  LLVMTypeRef pointer = LLVMPointerTypeInContext(context, SPACE_PRIVATE);
  LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(context), &pointer, 1, false);
  LLVMValueRef keep = LLVMAddFunction(lowering->module, MARKER_PREFIX "keep", type);
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  for (LLVMValueRef at = ir_first(lowering->kernel); at; at = ir_next(at)) {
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
  for (LLVMValueRef at = ir_first(lowering->kernel), next; at; at = next) {
    next = ir_next(at);
    bool declares = llvm_is_declaration(at) && debug_declared_address(at);
    if (builtin_called(at)->lowering == LOWER_HINT && !declares)
      LLVMInstructionEraseFromParent(at);
  }
}

/* clang declares every parameter, so a kernel with fewer declarations than parameters shows that
 * this LLVM keeps them where llvm_versions.c does not look. To go on would give a kernel that runs,
 * but that has no variables to inspect and none that could be found unset. */
static void require_declarations(struct lowering *lowering) {
  unsigned declarations = 0;
  for (LLVMValueRef at = ir_first(lowering->kernel); at; at = ir_next(at))
    declarations += llvm_is_declaration(at) && debug_declared_address(at);
  if (declarations < LLVMCountParams(lowering->kernel))
    refuse(lowering, "its variables cannot be found in the output of " CLANG_PROGRAM
                     "; build Heddle with another version of LLVM (-Dllvm=N)");
}

void inline_calls(struct lowering *lowering) {
  struct table visits = {.record_size = sizeof(struct visit)};
  check_calls(lowering, &visits, lowering->kernel, 0);
  table_free(&visits);
  lowering->at = NULL;
  require_declarations(lowering);
  if (lowering->refusal)
    return;
  for (LLVMValueRef function = LLVMGetFirstFunction(lowering->module); function;
       function = LLVMGetNextFunction(function))
    if (!LLVMIsDeclaration(function))
      LLVMSetLinkage(function,
                     function == lowering->kernel ? LLVMExternalLinkage : LLVMInternalLinkage);
  run_passes(lowering->module, "globaldce");
  if (!inline_everything(lowering->module)) {
    refuse(lowering, "with its calls inlined it has more than %d instructions", INLINING_BUDGET);
    return;
  }
  drop_hints(lowering);
  promote_temporaries(lowering);
  drop_hints(lowering);
}
