#include "daemon/compiler/lower/kept_calls.h"

#include "daemon/compiler/lower/values.h"

#include <inttypes.h>

/* A function without a result returns a uint all the same, so that one template serves all. */
static const char *result_type(struct lowering *lowering, LLVMValueRef function) {
  LLVMTypeRef type = LLVMGetReturnType(LLVMGlobalGetValueType(function));
  return LLVMGetTypeKind(type) == LLVMVoidTypeKind ? "uint" : c_type(lowering, type);
}

void write_kept_head(struct lowering *lowering) {
  const struct function *function = lowering->function;
  const char *type = result_type(lowering, function->value);
  struct bytes head = {0};
  text_format(&head, "%s function%u(KEPT_PARAMETERS", type, function->index);
  for (unsigned i = 0; i < LLVMCountParams(function->value); i++) {
    LLVMValueRef parameter = LLVMGetParam(function->value, i);
    facts_of(lowering, parameter)->order = i;
    text_format(&head, ", %s parameter%u", c_type(lowering, LLVMTypeOf(parameter)), i);
  }
  text_add(&head, ")");
  function->map->head = text_finish(&head, lowering->arena);
  declare(lowering, "%s result = 0", type);
}

const char *kept_call_result(struct lowering *lowering, LLVMValueRef call) {
  return format(lowering, "result%u", facts_of(lowering, call)->order);
}

static void write_one_call(struct lowering *lowering, const Hd__Point *point, bool again) {
  LLVMValueRef call = lowering->at;
  if (LLVMGetFirstUse(call))
    text_format(&lowering->body, "%s = ", kept_call_result(lowering, call));
  text_format(&lowering->body, "function%u(CALL_%s(%u)", point->callee, again ? "AGAIN" : "AFRESH",
              point->depth);
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
    text_format(&lowering->body, ", %s", again ? "0" : operand_text(lowering, call, i));
  emit(lowering, ");");
}

void write_kept_call(struct lowering *lowering, uint32_t point) {
  LLVMValueRef call = lowering->at;
  const struct function *callee = facts_of(lowering, ir_defined_callee(call))->function;
  Hd__Function *caller = lowering->function->map;
  lowering->map->points[point]->callee = callee->index;
  caller->waits |= callee->map->waits;
  if (LLVMGetFirstUse(call))
    declare(lowering, "%s %s", result_type(lowering, callee->value),
            kept_call_result(lowering, call));
  write_one_call(lowering, lowering->map->points[point], false);
  emit(lowering, "goto returned%u;\npoint%u:;", point, point);
  write_one_call(lowering, lowering->map->points[point], true);
  emit(lowering, "returned%u:;\nRETURNED(%u, %" PRIu64 ");", point, point, caller->call_at);
}
