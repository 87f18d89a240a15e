#include "daemon/compiler/lower/intrinsics.h"

#include "daemon/compiler/lower/values.h"

#include <inttypes.h>

enum { MAX_OPERANDS = 3 };

struct operands {
  const char *plain[MAX_OPERANDS];
  const char *with_sign[MAX_OPERANDS];
};

static const char *expand(struct lowering *lowering, const char *formula, LLVMTypeRef type,
                          const struct operands *operands) {
  struct bytes text = {0};
  for (const char *at = formula; *at; at++) {
    if (*at == '#')
      text_add(&text, operands->with_sign[*++at - '0']);
    else if (*at != '$')
      text_append(&text, at, 1);
    else if (*++at == 'T')
      text_add(&text, c_type(lowering, type));
    else if (*at == 'B')
      text_format(&text, "%u", 8 * lane_bytes(type));
    else
      text_add(&text, operands->plain[*at - '0']);
  }
  return text_finish(&text, lowering->arena);
}

static void set_operand(struct lowering *lowering, struct operands *operands, unsigned index,
                        LLVMTypeRef type, const char *text) {
  operands->plain[index] = text;
  operands->with_sign[index] = with_sign(lowering, type, text);
}

/* An operand that the call lacks is 0, so that a function of the user's by such a name is safe. */
static struct operands operands_of(struct lowering *lowering, LLVMValueRef call) {
  struct operands operands = {{"0", "0", "0"}, {"0", "0", "0"}};
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call) && i < MAX_OPERANDS; i++)
    set_operand(lowering, &operands, i, LLVMTypeOf(LLVMGetOperand(call, i)),
                operand_text(lowering, call, i));
  return operands;
}

static void require_whole_type(struct lowering *lowering, LLVMValueRef call) {
  if (has_odd_width(LLVMTypeOf(call)))
    refuse(lowering, "it calls clang's built-in %s on %u bits", called_name(lowering, call),
           integer_bits(LLVMTypeOf(call)));
}

const char *write_formula(struct lowering *lowering, LLVMValueRef call, const char *formula) {
  struct operands operands = operands_of(lowering, call);
  require_whole_type(lowering, call);
  return expand(lowering, formula, LLVMTypeOf(call), &operands);
}

const char *write_reduction(struct lowering *lowering, LLVMValueRef call, const char *formula) {
  LLVMTypeRef type = LLVMTypeOf(call);
  LLVMTypeRef vector = LLVMTypeOf(LLVMGetOperand(call, 0));
  const char *lanes = operand_text(lowering, call, 0);
  const char *result = lane_text(lowering, lanes, vector, 0);
  for (unsigned i = 1; i < lanes_of(vector); i++) {
    struct operands operands = {0};
    set_operand(lowering, &operands, 0, type, result);
    set_operand(lowering, &operands, 1, type, lane_text(lowering, lanes, vector, i));
    result = let(lowering, c_type(lowering, type), expand(lowering, formula, type, &operands));
  }
  return result;
}

/* It swaps the halves, then the halves of each half, and so on. */
const char *write_reversal(struct lowering *lowering, LLVMValueRef call, unsigned group_bits) {
  LLVMTypeRef type = LLVMTypeOf(call);
  const char *value = operand_text(lowering, call, 0);
  require_whole_type(lowering, call);
  for (unsigned shift = 4 * lane_bytes(type); shift >= group_bits; shift /= 2) {
    const char *low = format(lowering, "(%s)%#" PRIx64 "UL", c_type(lowering, lane_type(type)),
                             UINT64_MAX / ((UINT64_C(1) << shift) + 1));
    value = let(lowering, c_type(lowering, type),
                format(lowering, "(%s >> %u & %s) | (%s & %s) << %u", value, shift, low, value, low,
                       shift));
  }
  return value;
}

/* Operands of mixed signs have one bit more than either. So the operation is made in the type that
 * holds them, and has also overflowed if its result does not fit back. */
const char *write_overflow(struct lowering *lowering, LLVMValueRef call, const char *symbol,
                           const char *test) {
  LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(call, 0));
  const char *name = c_type(lowering, type);
  LLVMTypeRef whole = integer_type(lowering, lane_bytes(type), 1);
  bool is_signed = strchr(test, '#');
  struct operands operands = operands_of(lowering, call);
  const char *const *sides = is_signed ? operands.with_sign : operands.plain;
  const char *wide = let(lowering, name,
                         format(lowering, "(%s)%s %s (%s)%s", lane_bytes(type) < 4 ? "uint" : name,
                                sides[0], symbol, name, sides[1]));
  set_operand(lowering, &operands, 2, whole, wide);
  const char *result = let(lowering, name, cut_to_width(lowering, type, wide));
  const char *overflowed = expand(lowering, test, whole, &operands);
  if (has_odd_width(type))
    overflowed = format(lowering, "%s || (%s)%s != %s", overflowed, name,
                        is_signed ? with_sign(lowering, type, result) : result, wide);
  define_member(lowering, call, 0, result);
  define_member(lowering, call, 1, overflowed);
  return NULL;
}

/* Writes a * b + c as one expression, so that the driver fuses it if it would have fused the
 * user's. */
const char *write_multiply_add(struct lowering *lowering, LLVMValueRef call) {
  const char *text = format(lowering, "%s * %s + %s", operand_text(lowering, call, 0),
                            operand_text(lowering, call, 1), operand_text(lowering, call, 2));
  if (!lowering->fuses_explicitly)
    return text;
  const char *result = let(lowering, c_type(lowering, LLVMTypeOf(call)), "0");
  emit(lowering, "{\n#pragma OPENCL FP_CONTRACT ON\n%s = %s;\n}", result, text);
  return result;
}

/* The second operand is a set of classes of number, in the bits that LangRef gives them. */
const char *write_class_test(struct lowering *lowering, LLVMValueRef call) {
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
