/* The checks that need no shadow: subscripts, zero divisors and NaNs. */
#include "daemon/compiler/lower/check/checker.h"

#include <sys/param.h>

enum { SHOWN_OPERANDS = 3 };

void check_index(struct lowering *lowering, LLVMValueRef marker) {
  uint64_t length = LLVMConstIntGetZExtValue(LLVMGetOperand(marker, 2));
  const char *index = let(lowering, "long", signed_text(lowering, LLVMGetOperand(marker, 1)));
  sense(lowering, spell(lowering, "(ulong)%s >= %s", index, operand_text(lowering, marker, 2)),
        CHECK_SITE(INDEX, .point = add_check_point(lowering),
                   .object = target_of(lowering, LLVMGetOperand(marker, 0)), .size = length),
        spell(lowering, "%s, %s, 0", index, operand_text(lowering, marker, 0)));
}

const char *checked_divisor(struct lowering *lowering, LLVMValueRef division) {
  LLVMValueRef divisor = LLVMGetOperand(division, 1);
  LLVMTypeRef type = LLVMTypeOf(divisor);
  const char *value = value_text(lowering, divisor);
  if (!CHECKS(lowering, DIVIDE_BY_ZERO) || !LLVMIsAInstruction(division) ||
      (LLVMIsAConstantInt(divisor) && !LLVMIsNull(divisor)))
    return value;
  const char *name = c_type(lowering, type);
  const char *zero = spell(lowering, "%s == (%s)0", value, name);
  bool vector = lanes_of(type) > 1;
  sense(lowering, vector ? spell(lowering, "any(%s)", zero) : zero,
        CHECK_SITE(DIVISION, .point = add_check_point(lowering)), "0, 0, 0");
  return let(lowering, name,
             vector ? spell(lowering, "select(%s, (%s)1, %s)", value, name, zero)
                    : spell(lowering, "%s ? 1 : %s", zero, value));
}

static bool is_real(LLVMTypeRef type) {
  LLVMTypeKind kind = LLVMGetTypeKind(lane_type(type));
  return kind == LLVMHalfTypeKind || kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind;
}

const char *lane_bits(struct lowering *lowering, const char *value, LLVMTypeRef type,
                      unsigned lane) {
  return spell(lowering, "(ulong)as_%s((%s)%s)",
               c_type(lowering, integer_type(lowering, lane_bytes(type), 1)),
               c_type(lowering, lane_type(type)), lane_text(lowering, value, type, lane));
}

const char *lane_is_nan(struct lowering *lowering, const char *value, LLVMTypeRef type,
                        unsigned lane) {
  if (!CHECKS(lowering, NOT_A_NUMBER) || !is_real(type))
    return NULL;
  return spell(lowering, "IS_NAN_%u(%s)", lane_bytes(type), lane_bits(lowering, value, type, lane));
}

/* As a message shows it, with a # for each operand. NULL if it cannot make a NaN out of numbers. */
static const char *operation_of(struct lowering *lowering, LLVMValueRef instruction) {
  static const char *const operators[] = {[LLVMFAdd] = "# + #",
                                          [LLVMFSub] = "# - #",
                                          [LLVMFMul] = "# * #",
                                          [LLVMFDiv] = "# / #",
                                          [LLVMFRem] = "fmod(#, #)"};
  LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
  if (opcode != LLVMCall)
    return opcode < COUNT(operators) ? operators[opcode] : NULL;
  const struct builtin *builtin = builtin_called(instruction);
  if (builtin->lowering == LOWER_MULTIPLY_ADD)
    return "# * # + #";
  if (builtin->pointers == POINTERS_READ)
    return NULL;
  const char *text = spell(lowering, "%s(", called_name(lowering, instruction));
  for (unsigned i = 0; i < LLVMGetNumArgOperands(instruction); i++)
    text = spell(lowering, "%s%s%s", text, i ? ", " : "",
                 is_real(LLVMTypeOf(LLVMGetOperand(instruction, i))) ? "#" : "...");
  return spell(lowering, "%s)", text);
}

static void check_lane(struct lowering *lowering, LLVMValueRef instruction, unsigned lane,
                       struct check_site check_site) {
  LLVMTypeRef type = LLVMTypeOf(instruction);
  bool mixes_lanes = builtin_called(instruction)->mixes_lanes;
  const char *test = lane_is_nan(lowering, value_text(lowering, instruction), type, lane);
  const char *shown[SHOWN_OPERANDS] = {"0", "0", "0"};
  unsigned count = 0;
  for (unsigned i = 0; i < ir_operand_count(instruction); i++) {
    LLVMTypeRef from = LLVMTypeOf(LLVMGetOperand(instruction, i));
    if (!is_real(from))
      continue;
    const char *value = operand_text(lowering, instruction, i);
    bool paired = !mixes_lanes && lanes_of(from) == lanes_of(type);
    for (unsigned other = 0; other < lanes_of(from); other++)
      if (!paired || other == lane)
        test = spell(lowering, "%s && !%s", test, lane_is_nan(lowering, value, from, other));
    if (count < SHOWN_OPERANDS)
      shown[count++] = lane_bits(lowering, value, from, MIN(lane, lanes_of(from) - 1));
    check_site.size = lane_bytes(from);
  }
  if (count)
    sense(lowering, test, check_site, spell(lowering, "%s, %s, %s", shown[0], shown[1], shown[2]));
}

void check_for_new_nan(struct lowering *lowering, LLVMValueRef instruction) {
  if (!CHECKS(lowering, NOT_A_NUMBER) || !is_real(LLVMTypeOf(instruction)))
    return;
  const char *operation = operation_of(lowering, instruction);
  if (!operation)
    return;
  struct check_site check_site =
      CHECK_SITE(NAN_MADE, .point = add_check_point(lowering), .operation = operation);
  for (unsigned lane = 0; lane < lanes_of(LLVMTypeOf(instruction)); lane++)
    check_lane(lowering, instruction, lane, check_site);
}

void check_arguments_for_nan(struct lowering *lowering) {
  for (unsigned i = 0; CHECKS(lowering, NOT_A_NUMBER) && i < lowering->map->n_parameters; i++) {
    LLVMValueRef argument = LLVMGetParam(lowering->kernel, i);
    LLVMTypeRef type = LLVMTypeOf(argument);
    uint32_t object = lowering->map->parameters[i]->object;
    for (unsigned lane = 0; is_real(type) && lane < lanes_of(type); lane++)
      sense(lowering, lane_is_nan(lowering, value_text(lowering, argument), type, lane),
            CHECK_SITE(NAN_READ, .point = add_check_point(lowering), .object = object,
                       .action = ACTION_READ, .size = lane_bytes(type)),
            spell(lowering, "POINTER_TO(%u) + %u, 0, 0", object, lane * lane_bytes(type)));
  }
}
