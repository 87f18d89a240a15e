#include "daemon/compiler/lower/calls.h"

#include "daemon/compiler/lower/places.h"
#include "daemon/compiler/lower/pointer_calls.h"
#include "daemon/compiler/lower/printf.h"
#include "daemon/compiler/lower/values.h"

/* Writes a * b + c as one expression, so that the driver fuses it if it would have fused the
 * user's. */
static const char *write_multiply_add(struct lowering *lowering, LLVMValueRef call) {
  const char *text = format(lowering, "%s * %s + %s", operand_text(lowering, call, 0),
                            operand_text(lowering, call, 1), operand_text(lowering, call, 2));
  if (!lowering->fuses_explicitly)
    return text;
  const char *result = let(lowering, c_type(lowering, LLVMTypeOf(call)), "0");
  emit(lowering, "{\n#pragma OPENCL FP_CONTRACT ON\n%s = %s;\n}", result, text);
  return result;
}

/* The second operand is a set of classes of number, in the bits that LangRef gives them. */
static const char *write_class_test(struct lowering *lowering, LLVMValueRef call) {
  static const struct {
    uint64_t classes;
    const char *test;
  } tests[] = {{0x003, "isnan"}, {0x204, "isinf"}, {0x1f8, "isfinite"}, {0x108, "isnormal"}};
  for (size_t i = 0; i < COUNT(tests) && lanes_of(LLVMTypeOf(call)) == 1; i++)
    if (tests[i].classes == LLVMConstIntGetZExtValue(LLVMGetOperand(call, 1)))
      return format(lowering, "%s(%s)", tests[i].test, operand_text(lowering, call, 0));
  refuse(lowering, "it calls clang's built-in isfpclass");
  return NULL;
}

static const char *write_space_test(struct lowering *lowering, LLVMValueRef call,
                                    enum address_space space) {
  const char *pointer = operand_text(lowering, call, 0);
  return format(lowering, "%s ? %s : 0", object_in_space(lowering, pointer, space), pointer);
}

static const char *write_twin(struct lowering *lowering, LLVMValueRef call,
                              const struct builtin *builtin) {
  struct bytes text = {0};
  text_format(&text, "%s(", builtin->text ? builtin->text : called_name(lowering, call));
  for (unsigned i = 0; i < builtin->arguments; i++)
    text_format(&text, "%s%s", i ? ", " : "",
                (builtin->lowering == LOWER_SIGNED_TWIN ? signed_text : value_text)(
                    lowering, LLVMGetOperand(call, i)));
  text_add(&text, ")");
  return text_finish(&text, lowering->arena);
}

static const char *pass_on(struct lowering *lowering, LLVMValueRef call,
                           const struct prototype *prototype) {
  const char *text = format(lowering, "%s(%s)", called_name(lowering, call),
                            arguments_text(lowering, call, prototype, 0, prototype->count));
  if (LLVMGetTypeKind(LLVMTypeOf(call)) != LLVMVoidTypeKind)
    return format(lowering, "as_%s(%s)", c_type(lowering, LLVMTypeOf(call)), text);
  emit(lowering, "%s;", text);
  return NULL;
}

static void refuse_call(struct lowering *lowering, LLVMValueRef call) {
  const char *symbol = ir_callee_name(call);
  if (LLVMIsAInlineAsm(LLVMGetCalledValue(call)))
    refuse(lowering, "it has inline assembly");
  else if (!*symbol)
    refuse(lowering, "it calls a block or a function pointer");
  else if (starts_with(symbol, "llvm."))
    refuse(lowering, "it calls clang's built-in %s", called_name(lowering, call));
  else if (is_mangled(symbol))
    refuse(lowering, "it calls %s, which OpenCL C 1.2 lacks and only a plain build can run",
           called_name(lowering, call));
  else
    refuse(lowering, "it calls %s, which has no body", symbol);
}

/* Whether a call has the parameters that its lowering expects. A program may declare a function of
 * its own with a built-in's name, and later versions of OpenCL C add overloads. */
static bool has_known_overload(LLVMValueRef call, const struct builtin *builtin,
                               struct prototype *prototype) {
  if (!demangle_parameters(ir_callee_name(call), prototype) || prototype->has_newer_types ||
      prototype->count != LLVMGetNumArgOperands(call))
    return false;
  bool takes_pointer = false;
  for (unsigned i = 0; i < prototype->count; i++)
    takes_pointer |= prototype->parameters[i].is_pointer;
  return takes_pointer ==
         (builtin->lowering != LOWER_PASS_ON && builtin->pointers != POINTERS_UNUSED);
}

const char *write_call(struct lowering *lowering, LLVMValueRef call) {
  const struct builtin *builtin = builtin_called(call);
  struct prototype prototype = {0};
  bool is_known =
      !is_mangled(ir_callee_name(call)) || has_known_overload(call, builtin, &prototype);
  switch (is_known ? builtin->lowering : LOWER_REFUSED) {
  case LOWER_PASS_ON:
    return pass_on(lowering, call, &prototype);
  case LOWER_ID:
    return prototype.count
               ? format(lowering, "%s(%s)", builtin->text, operand_text(lowering, call, 0))
               : builtin->text;
  case LOWER_PRINTF:
    return write_printf(lowering, call);
  case LOWER_VECTOR_MOVE:
    return write_vector_move(lowering, call);
  case LOWER_TWO_RESULTS:
    return write_two_results(lowering, call, &prototype);
  case LOWER_ATOMIC:
    return write_atomic(lowering, call, &prototype);
  case LOWER_ASYNC_COPY:
    return write_async_copy(lowering, call, &prototype);
  case LOWER_SPACE_TEST:
    return write_space_test(lowering, call, builtin->space);
  case LOWER_TWIN:
  case LOWER_SIGNED_TWIN:
    return write_twin(lowering, call, builtin);
  case LOWER_MULTIPLY_ADD:
    return write_multiply_add(lowering, call);
  case LOWER_CLASS_TEST:
    return write_class_test(lowering, call);
  case LOWER_COPY:
  case LOWER_FILL:
    write_byte_move(lowering, call, builtin->lowering == LOWER_COPY);
    break;
  case LOWER_FENCE:
  case LOWER_SUB_GROUP_BARRIER:
    emit(lowering, "mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);");
    break;
  case LOWER_COLLECTIVE:
  case LOWER_REFUSED:
    refuse_call(lowering, call);
    break;
  case LOWER_HINT: /* earlier passes have dealt with these three */
  case LOWER_SAMPLER:
  case LOWER_BARRIER:
    break;
  }
  return NULL;
}
