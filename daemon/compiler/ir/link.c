#include "daemon/compiler/ir/link.h"

#include "daemon/compiler/ir/builtins.h"
#include "daemon/compiler/ir/ir.h"
#include "proto/base/text.h"

#include <llvm-c/Linker.h>

/* The front end gives a plain `inline` function an external body in every part that has it, so a
 * second definition is no error here. Each part keeps its own, and the driver's linker decides
 * whether the program is wrong. */
static void keep_apart(LLVMValueRef own, LLVMValueRef earlier, struct bytes *errors) {
  if (earlier && !LLVMIsDeclaration(earlier) && !LLVMIsDeclaration(own) &&
      LLVMGetLinkage(earlier) == LLVMExternalLinkage &&
      LLVMGetLinkage(own) == LLVMExternalLinkage) {
    text_format(errors, "error: more than one part defines '%s'\n", ir_name(own));
    LLVMSetLinkage(own, LLVMInternalLinkage);
  }
}

/* Without a handler, LLVM ends the process at an error. The driver's log tells the user of it. */
static void ignore_diagnostic(LLVMDiagnosticInfoRef diagnostic, void *context) {
  (void)diagnostic, (void)context;
}

bool link_part(LLVMModuleRef program, LLVMModuleRef part, struct bytes *errors) {
  for (LLVMValueRef own = LLVMGetFirstFunction(part); own; own = LLVMGetNextFunction(own))
    keep_apart(own, LLVMGetNamedFunction(program, ir_name(own)), errors);
  for (LLVMValueRef own = LLVMGetFirstGlobal(part); own; own = LLVMGetNextGlobal(own))
    keep_apart(own, LLVMGetNamedGlobal(program, ir_name(own)), errors);
  LLVMContextSetDiagnosticHandler(LLVMGetModuleContext(program), ignore_diagnostic, NULL);
  return !LLVMLinkModules2(program, part);
}

void link_list_undefined(LLVMModuleRef program, struct bytes *errors) {
  for (LLVMValueRef function = LLVMGetFirstFunction(program); function;
       function = LLVMGetNextFunction(function))
    if (LLVMIsDeclaration(function) && LLVMGetFirstUse(function) &&
        !builtin_may_be(ir_name(function)))
      text_format(errors, "error: no part defines '%s'\n", ir_name(function));
}
