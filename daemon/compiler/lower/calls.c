#include "daemon/compiler/lower/calls.h"

#include "daemon/compiler/lower/assembly.h"
#include "daemon/compiler/lower/atomics.h"
#include "daemon/compiler/lower/collectives.h"
#include "daemon/compiler/lower/images.h"
#include "daemon/compiler/lower/intrinsics.h"
#include "daemon/compiler/lower/places.h"
#include "daemon/compiler/lower/pointer_calls.h"
#include "daemon/compiler/lower/printf.h"
#include "daemon/compiler/lower/values.h"

static const char *write_space_test(struct lowering *lowering, LLVMValueRef call,
                                    enum address_space space) {
  const char *pointer = operand_text(lowering, call, 0);
  return format(lowering, "%s ? %s : 0", object_in_space(lowering, pointer, space), pointer);
}

static const char *write_twin(struct lowering *lowering, LLVMValueRef call) {
  struct bytes text = {0};
  text_format(&text, "%s(", called_name(lowering, call));
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
    text_format(&text, "%s%s", i ? ", " : "", operand_text(lowering, call, i));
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
  if (!*symbol)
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
  if (builtin->reads_own_overload)
    return true;
  if (!demangle_parameters(ir_callee_name(call), prototype) || prototype->has_newer_types ||
      prototype->count != LLVMGetNumArgOperands(call))
    return false;
  bool takes_pointer = false;
  bool takes_handle = false;
  for (unsigned i = 0; i < prototype->count; i++) {
    takes_pointer |= prototype->parameters[i].is_pointer;
    takes_handle |= !prototype->parameters[i].scalar;
  }
  if (builtin->lowering == LOWER_IMAGE || builtin->lowering == LOWER_PASS_ON)
    return !takes_pointer && takes_handle == (builtin->lowering == LOWER_IMAGE);
  return takes_pointer == (builtin->pointers != POINTERS_UNUSED);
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
    return write_atomic(lowering, call);
  case LOWER_IMAGE:
    return write_image_call(lowering, call, &prototype);
  case LOWER_ASSEMBLY:
    return write_assembly(lowering, call);
  case LOWER_ASYNC_COPY:
    return write_async_copy(lowering, call, &prototype);
  case LOWER_SPACE_TEST:
    return write_space_test(lowering, call, builtin->space);
  case LOWER_TWIN:
    return write_twin(lowering, call);
  case LOWER_FORMULA:
    return write_formula(lowering, call, builtin->text);
  case LOWER_REDUCTION:
    return write_reduction(lowering, call, builtin->text);
  case LOWER_REVERSAL:
    return write_reversal(lowering, call, builtin->group_bits);
  case LOWER_OVERFLOW:
    return write_overflow(lowering, call, builtin->symbol, builtin->text);
  case LOWER_MULTIPLY_ADD:
    return write_multiply_add(lowering, call);
  case LOWER_CLASS_TEST:
    return write_class_test(lowering, call);
  case LOWER_COPY:
  case LOWER_FILL:
    write_byte_move(lowering, call, builtin->lowering == LOWER_COPY);
    break;
  case LOWER_FENCE:
    emit(lowering, "%s(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);", called_name(lowering, call));
    break;
  case LOWER_SUB_GROUP_BARRIER:
    emit(lowering, "GROUP_FENCE;");
    break;
  case LOWER_ORDERING_FENCE:
    write_ordering_fence(lowering, call);
    break;
  case LOWER_TRAP:
    emit(lowering, "__builtin_trap();");
    break;
  case LOWER_COLLECTIVE:
    return write_collective(lowering, call);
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
