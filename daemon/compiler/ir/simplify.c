#include "daemon/compiler/ir/simplify.h"

#include "daemon/compiler/ir/ir.h"
#include "daemon/compiler/ir/table.h"

#include <llvm-c/Transforms/PassBuilder.h>

enum { MAX_CALL_DEPTH = 256, MOST_CALLS_IN_BLOCK = 256 };

/* In instructions, over the whole module. */
enum { INLINING_BUDGET = 200000 };

/* The size with all calls inlined, or some number past the budget. */
static size_t inlined_size(struct table *sizes, LLVMValueRef function, unsigned depth) {
  size_t *known = table_at(sizes, function);
  if (*known)
    return *known;
  *known = INLINING_BUDGET + 1; /* what a recursive call finds */
  if (depth > MAX_CALL_DEPTH)
    return *known;
  size_t size = 0;
  for (LLVMValueRef at = ir_first(function); at && size <= INLINING_BUDGET; at = ir_next(at)) {
    LLVMValueRef callee = ir_defined_callee(at);
    size += callee ? inlined_size(sizes, callee, depth + 1) : 1;
  }
  *known = size;
  return size;
}

static bool can_inline_everything(LLVMModuleRef module) {
  struct table sizes = {.record_size = sizeof(size_t)};
  size_t total = 0;
  for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
       function = LLVMGetNextFunction(function))
    if (!LLVMIsDeclaration(function))
      total += inlined_size(&sizes, function, 0);
  table_free(&sizes);
  return total <= INLINING_BUDGET;
}

void set_inlining(LLVMValueRef function, bool inlined) {
  const LLVMAttributeIndex itself = (LLVMAttributeIndex)LLVMAttributeFunctionIndex;
  static const char *const earlier[] = {"optnone", "noinline", "alwaysinline"};
  for (size_t i = 0; i < sizeof earlier / sizeof *earlier; i++)
    LLVMRemoveEnumAttributeAtIndex(function, itself, ir_attribute(earlier[i]));
  LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(function));
  unsigned attribute = ir_attribute(inlined ? "alwaysinline" : "noinline");
  LLVMAddAttributeAtIndex(function, itself, LLVMCreateEnumAttribute(context, attribute, 0));
}

void run_passes(LLVMModuleRef module, const char *pipeline) {
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  LLVMErrorRef error = LLVMRunPasses(module, pipeline, NULL, options);
  if (error)
    LLVMConsumeError(error);
  LLVMDisposePassBuilderOptions(options);
}

/* External linkage also keeps an `inline` kernel from being dropped once it is inlined. */
void drop_uncalled(LLVMModuleRef module) {
  for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
       function = LLVMGetNextFunction(function))
    if (!LLVMIsDeclaration(function))
      LLVMSetLinkage(function, ir_is_kernel(function) ? LLVMExternalLinkage : LLVMInternalLinkage);
  run_passes(module, "globaldce");
}

/* Moves what precedes an instruction to a block of its own. The old block keeps its end, so the
 * phis that name it stay true. */
static void split_before(LLVMBuilderRef builder, LLVMValueRef instruction) {
  LLVMBasicBlockRef block = LLVMGetInstructionParent(instruction);
  LLVMBasicBlockRef head =
      LLVMInsertBasicBlockInContext(LLVMGetTypeContext(LLVMTypeOf(instruction)), block, "");
  for (LLVMUseRef use; (use = LLVMGetFirstUse(LLVMBasicBlockAsValue(block)));) {
    LLVMValueRef jump = LLVMGetUser(use);
    for (unsigned i = 0; i < ir_operand_count(jump); i++)
      if (LLVMGetOperand(jump, i) == LLVMBasicBlockAsValue(block))
        LLVMSetOperand(jump, i, LLVMBasicBlockAsValue(head));
  }
  LLVMPositionBuilderAtEnd(builder, head);
  for (LLVMValueRef at; (at = LLVMGetFirstInstruction(block)) != instruction;) {
    LLVMInstructionRemoveFromParent(at);
    LLVMInsertIntoBuilder(builder, at);
  }
  LLVMBuildBr(builder, block);
}

/* As GNU C's `&&label` takes it. */
static bool has_address(LLVMBasicBlockRef block) {
  for (LLVMUseRef use = LLVMGetFirstUse(LLVMBasicBlockAsValue(block)); use;
       use = LLVMGetNextUse(use))
    if (!LLVMIsAInstruction(LLVMGetUser(use)))
      return true;
  return false;
}

/* LLVM moves the rest of a block at each call that it inlines, so long rows of calls are cut. */
void inline_marked(LLVMModuleRef module) {
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(module));
  for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
       function = LLVMGetNextFunction(function)) {
    FOR_EACH_BLOCK (block, function) {
      unsigned calls = 0;
      if (has_address(block))
        continue;
      for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
        if (ir_defined_callee(at) && ++calls % MOST_CALLS_IN_BLOCK == 0)
          split_before(builder, at);
    }
  }
  LLVMDisposeBuilder(builder);
  run_passes(module, "always-inline");
}

/* False, with nothing done, if the program recurses or would grow past the budget. */
static bool inline_everything(LLVMModuleRef module) {
  if (!can_inline_everything(module))
    return false;
  for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
       function = LLVMGetNextFunction(function))
    if (!LLVMIsDeclaration(function))
      set_inlining(function, true);
  inline_marked(module);
  return true;
}

void simplify(LLVMModuleRef module) {
  run_passes(module, "function(sroa)");
  /* A variable reached through a pointer to a pointer needs the second round. */
  if (inline_everything(module))
    run_passes(module, "function(sroa,sroa)");
}
