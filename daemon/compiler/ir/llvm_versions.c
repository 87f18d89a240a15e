#include "daemon/compiler/ir/llvm_versions.h"

#include "daemon/compiler/ir/ir.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"

#include <llvm-c/IRReader.h>
#include <llvm/Config/llvm-config.h>

/* From 17, clang has only opaque pointers, and shows several numbered lines of source with an
 * error. From 22, it rejects a pointer of the wrong type, of which drivers only warn. */
const char llvm_clang_options[] =
#if LLVM_VERSION_MAJOR >= 22
    "-Wno-error=incompatible-pointer-types "
#endif
#if LLVM_VERSION_MAJOR >= 17
    "-fno-diagnostics-show-line-numbers -fcaret-diagnostics-max-lines=1";
#else
    "-opaque-pointers";
#endif

/* From 21, a type's size and offset are operands too, and come first. */
const unsigned llvm_type_operands = LLVM_VERSION_MAJOR >= 21 ? 5 : 3;

/* From 17, images, samplers and events have target extension types, such as
 * target("spirv.Sampler"). They take as much room as a pointer. */
bool llvm_is_pointer(LLVMTypeRef type) {
  LLVMTypeKind kind = LLVMGetTypeKind(type);
  return kind == LLVMPointerTypeKind || kind == LLVMTargetExtTypeKind;
}

/* Before 19, LLVM-C shows the name of a target extension type only in print. */
enum address_space llvm_pointer_space(LLVMTypeRef type) {
  if (LLVMGetTypeKind(type) != LLVMTargetExtTypeKind)
    return (enum address_space)LLVMGetPointerAddressSpace(type);
  char *printed = LLVMPrintTypeToString(type);
  enum address_space space = strstr(printed, "Image") || strstr(printed, "Pipe") ? SPACE_GLOBAL
                             : strstr(printed, "Sampler")                        ? SPACE_CONSTANT
                                                                                 : SPACE_PRIVATE;
  LLVMDisposeMessage(printed);
  return space;
}

/* Before 22, a switch's operands are its value, its default block, and then each case's constant
 * and block. From 22, the constants are not operands. */
LLVMValueRef llvm_case_value(LLVMValueRef instruction, unsigned successor) {
#if LLVM_VERSION_MAJOR >= 22
  return LLVMGetSwitchCaseValue(instruction, successor);
#else
  return LLVMGetOperand(instruction, 2 * successor);
#endif
}

/* clang stores a vector of three as one of four. In 19 the mask leaves the fourth lane undefined.
 * In 22 it takes that lane from a second operand that is undefined. */
int llvm_shuffle_source(LLVMValueRef shuffle, unsigned lane) {
  int source = LLVMGetMaskValue(shuffle, lane);
  int width = (int)LLVMGetVectorSize(LLVMTypeOf(LLVMGetOperand(shuffle, 0)));
  return source >= width && LLVMIsUndef(LLVMGetOperand(shuffle, 1)) ? -1 : source;
}

/* From 21, a kernel is a stub that calls a plain function with the kernel's body, and other kernels
 * call that function too. Both have the kernel's metadata, so the body can take the stub's place.
 */
void llvm_join_kernels(LLVMModuleRef module) {
  static const char prefix[] = "__clang_ocl_kern_imp_";
  for (LLVMValueRef body = LLVMGetFirstFunction(module); body; body = LLVMGetNextFunction(body)) {
    if (!starts_with(ir_name(body), prefix))
      continue;
    AUTO_FREE char *name = xstrdup(ir_name(body) + strlen(prefix));
    LLVMValueRef stub = LLVMGetNamedFunction(module, name);
    if (stub) {
      LLVMReplaceAllUsesWith(stub, body);
      LLVMDeleteFunction(stub);
    }
    LLVMSetValueName2(body, name, strlen(name));
    LLVMSetFunctionCallConv(body, LLVMSPIRKERNELCallConv);
  }
}

/* From 19, a declaration is not a call to llvm.dbg.declare but a record beside the instructions.
 * LLVM-C can turn records back into calls only up to 20, and can read them only from 22. What works
 * in every version is to print the module, rewrite each record as a call, and parse the result:
 *
 *   #dbg_declare(ptr %x, !7, !DIExpression(), !9)
 *   call void @llvm.dbg.variable(metadata ptr %x, metadata !7), !dbg !9
 *
 * The callee is not llvm.dbg.declare, of which the parser would make a record again. Its name
 * starts with "llvm." because only such functions may take metadata. */
#define DECLARATION "llvm.dbg.variable"

/* Adds the call for a record's operands, which end with the closing parenthesis. */
static void add_declaration(struct bytes *text, char *operands) {
  char *location = strrchr(operands, '!');
  char *expression = strstr(operands, ", !DIExpression(");
  if (!location || !expression)
    return;
  *expression = '\0';
  char *variable = strrchr(operands, ' ');
  if (variable)
    text_format(text, "call void @" DECLARATION "(metadata %.*s metadata%s), !dbg %.*s",
                (int)(variable - operands), operands, variable, (int)strcspn(location, ")"),
                location);
}

void llvm_expose_declarations(LLVMModuleRef *module) {
  static const char record[] = "#dbg_declare(";
  if (LLVM_VERSION_MAJOR < 19)
    return;
  struct bytes text = {0};
  char *printed = LLVMPrintModuleToString(*module);
  char *rest;
  for (char *line = strtok_r(printed, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
    line += strspn(line, " ");
    if (starts_with(line, record))
      add_declaration(&text, line + strlen(record));
    else
      text_add(&text, line);
    text_add(&text, "\n");
  }
  LLVMDisposeMessage(printed);
  text_add(&text, "declare void @" DECLARATION "(metadata, metadata)\n");

  LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(
      (const char *)bytes_front(&text), bytes_length(&text), "program");
  bytes_free(&text);
  LLVMModuleRef rewritten;
  if (LLVMParseIRInContext(LLVMGetModuleContext(*module), buffer, &rewritten, NULL))
    return;
  LLVMDisposeModule(*module);
  *module = rewritten;
}

bool llvm_is_declaration(LLVMValueRef instruction) {
  return equal(ir_callee_name(instruction),
               LLVM_VERSION_MAJOR >= 19 ? DECLARATION : "llvm.dbg.declare");
}
