/* The text of a statement of inline PTX, in LLVM's form. Its operands are always the same: two
 * outputs, of which the second is read too, an address, and a constant. */
#include "daemon/compiler/frontend/constraints.h"
#include "daemon/compiler/ir/ptx.h"
#include "tests/fuzz/target.h"

#include <string.h>

/* The call belongs to no function, so the caller deletes it. */
static LLVMValueRef call_of(LLVMContextRef context, char *text) {
  static char constraints[] = "=r,=lr,l,n,1,~{memory}";
  LLVMTypeRef word = LLVMInt32TypeInContext(context), wide = LLVMInt64TypeInContext(context);
  LLVMTypeRef outputs[] = {word, wide}, inputs[] = {wide, word, wide};
  LLVMTypeRef type =
      LLVMFunctionType(LLVMStructTypeInContext(context, outputs, COUNT(outputs), false), inputs,
                       COUNT(inputs), false);
  LLVMValueRef callee = LLVMGetInlineAsm(type, text, strlen(text), constraints, strlen(constraints),
                                         true, false, LLVMInlineAsmDialectATT, false);
  LLVMValueRef values[] = {LLVMConstNull(wide), LLVMConstInt(word, 7, false), LLVMConstNull(wide)};
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  LLVMValueRef call = LLVMBuildCall2(builder, type, callee, values, COUNT(values), "");
  LLVMDisposeBuilder(builder);
  return call;
}

static void examine(const struct ptx_statement *statement) {
  ptx_may_give_address(statement);
  for (unsigned i = 0; i < statement->count; i++) {
    struct ptx_access access;
    if (!ptx_shows_access(statement, &statement->instructions[i], &access))
      continue;
    REQUIRE(ptx_touches_memory(&statement->instructions[i]));
    REQUIRE(access.operand >= statement->output_count && access.operand < statement->operand_count);
    REQUIRE(statement->operands[access.operand].input);
    REQUIRE(access.lanes && access.lane_bytes);
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *text = strndup((const char *)data, size);
  struct arena arena = {0};
  LLVMContextRef context = LLVMContextCreate();
  LLVMValueRef call = call_of(context, text);
  struct ptx_statement statement = ptx_read(&arena, call);
  if (!statement.flaw)
    examine(&statement);
  const char *widened = widen_constraints(&arena, text);
  REQUIRE(strcmp(widen_constraints(&arena, widened), widened) == 0);
  LLVMDeleteInstruction(call);
  LLVMContextDispose(context);
  arena_free(&arena);
  free(text);
  return 0;
}
