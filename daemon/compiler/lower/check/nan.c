/* Finds where a NaN first appears: in an operation whose operands are all numbers, or in an
 * argument. An operation that only passes a NaN on is no finding. shadow.c finds the NaNs that come
 * in through buffers.
 *
 *   r = sqrt(x);      if (IS_NAN_4(r) && !IS_NAN_4(x)) RECORD_HIT(..., x, 0, 0);
 *
 * The tests look at the bits, which a driver that assumes finite mathematics cannot optimise
 * away. */
#include "daemon/compiler/lower/check/checker.h"

#include <sys/param.h>

/* A hit has room for three details. */
enum { SHOWN_OPERANDS = 3 };

const char *lane_is_nan(struct lowering *lowering, const char *value, LLVMTypeRef type,
                        unsigned lane) {
  if (!CHECKS(lowering, NOT_A_NUMBER) || !is_real(type))
    return NULL;
  return format(lowering, "IS_NAN_%u(%s)", lane_bytes(type),
                lane_bits(lowering, value, type, lane));
}

/* An operation as a message shows it, with a # for each operand that is a real. NULL if it cannot
 * make a NaN out of numbers. */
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
  if (builtin->pointers == POINTERS_READ || builtin->lowering == LOWER_ATOMIC ||
      builtin->lowering == LOWER_ASSEMBLY)
    return NULL;
  const char *text = format(lowering, "%s(", called_name(lowering, instruction));
  for (unsigned i = 0; i < LLVMGetNumArgOperands(instruction); i++)
    text = format(lowering, "%s%s%s", text, i ? ", " : "",
                  is_real(LLVMTypeOf(LLVMGetOperand(instruction, i))) ? "#" : "...");
  return format(lowering, "%s)", text);
}

static void check_lane(struct lowering *lowering, LLVMValueRef instruction, unsigned lane,
                       struct check_site site) {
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
        test = format(lowering, "%s && !%s", test, lane_is_nan(lowering, value, from, other));
    if (count < SHOWN_OPERANDS)
      shown[count++] = lane_bits(lowering, value, from, MIN(lane, lanes_of(from) - 1));
    site.size = lane_bytes(from);
  }
  if (count)
    emit_check(lowering, test, site, format(lowering, "%s, %s, %s", shown[0], shown[1], shown[2]));
}

void check_for_new_nan(struct lowering *lowering) {
  LLVMValueRef instruction = lowering->at;
  if (!CHECKS(lowering, NOT_A_NUMBER) || !is_real(LLVMTypeOf(instruction)))
    return;
  const char *operation = operation_of(lowering, instruction);
  if (!operation)
    return;
  struct check_site site =
      CHECK_SITE(NAN_MADE, .point = add_access_point(lowering), .operation = operation);
  for (unsigned lane = 0; lane < lanes_of(LLVMTypeOf(instruction)); lane++)
    check_lane(lowering, instruction, lane, site);
}

void check_arguments_for_nan(struct lowering *lowering) {
  for (unsigned i = 0; CHECKS(lowering, NOT_A_NUMBER) && i < lowering->map->n_parameters; i++) {
    LLVMValueRef argument = LLVMGetParam(lowering->kernel, i);
    LLVMTypeRef type = LLVMTypeOf(argument);
    uint32_t object = lowering->map->parameters[i]->object;
    for (unsigned lane = 0; is_real(type) && lane < lanes_of(type); lane++)
      emit_check(lowering, lane_is_nan(lowering, value_text(lowering, argument), type, lane),
                 CHECK_SITE(NAN_READ, .point = add_access_point(lowering), .object = object,
                            .action = ACTION_READ, .size = lane_bytes(type)),
                 format(lowering, "POINTER_TO(%u) + %u, 0, 0", object, lane * lane_bytes(type)));
  }
}
