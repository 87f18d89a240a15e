#include "daemon/compiler/lower/values.h"

#include "daemon/compiler/lower/constants.h"
#include "daemon/compiler/lower/instrument.h"
#include "daemon/compiler/lower/outline.h"
#include "daemon/compiler/lower/registers.h"
#include "daemon/compiler/lower/targets.h"

#include <inttypes.h>
#include <sys/param.h>

/* A constant move of up to this many bytes, as in `p++` and `p->member`, is a plain addition. One
 * thread would need more than 2^38 of them to take a pointer from beyond its reach into any
 * object. */
enum { LONGEST_PLAIN_MOVE = 256 };

/* With such a stride, an index's low 32 bits move a pointer by at most an eighth of its reference.
 */
enum { LONGEST_CHEAP_STRIDE = POINTER_REACH / 8 >> 32 };

static const char *literal(struct lowering *lowering, LLVMTypeRef type, uint64_t bits) {
  const char *raw = c_type(lowering, integer_type(lowering, lane_bytes(type), 1));
  const char *number = format(lowering, "((%s)%" PRIu64 "UL)", raw, bits);
  const char *name = c_type(lowering, type);
  return equal(name, raw) ? number : format(lowering, "as_%s%s", name, number);
}

static const char *constant_vector(struct lowering *lowering, LLVMValueRef value) {
  LLVMTypeRef type = LLVMTypeOf(value);
  const char *lanes[MAX_LANES] = {0};
  for (unsigned i = 0; i < lanes_of(type) && i < MAX_LANES; i++)
    lanes[i] = format(lowering, "%s%s", integer_bits(type) == 1 ? "-" : "",
                      value_text(lowering, LLVMGetAggregateElement(value, i)));
  return join_lanes(lowering, type, lanes);
}

static const char *own_text(struct lowering *lowering, LLVMValueRef value) {
  LLVMTypeRef type = LLVMTypeOf(value);
  const struct facts *facts = facts_of(lowering, value);
  uint64_t bits;
  if (type == lane_type(type) && constant_bits(lowering, value, &bits))
    return literal(lowering, type, bits);
  if (LLVMIsAConstantExpr(value))
    return format(lowering, "((%s)(%s))", c_type(lowering, type),
                  computation_text(lowering, value));
  if (LLVMIsAConstant(value) && type != lane_type(type))
    return constant_vector(lowering, value);
  if (LLVMIsAArgument(value) && LLVMGetParamParent(value) != lowering->kernel)
    return format(lowering, "parameter%u", facts->order);
  if (LLVMIsAArgument(value) && ir_is_pointer(value))
    return format(lowering, "ADDRESS_%u", facts->target);
  if (LLVMIsAArgument(value))
    return format(lowering, "argument%u", facts->order);
  if (!LLVMIsAInstruction(value))
    refuse(lowering, "it takes the address of %s", ir_name(value));
  return facts->live ? live_load(lowering, facts->live, type)
                     : format(lowering, "t%u", facts->order);
}

const char *value_text(struct lowering *lowering, LLVMValueRef value) {
  if (!is_outlining(lowering))
    return own_text(lowering, value);
  outline_pause(lowering);
  const char *text = own_text(lowering, value);
  outline_resume(lowering);
  return outline_input(lowering, c_type(lowering, LLVMTypeOf(value)), text);
}

const char *signed_text(struct lowering *lowering, LLVMValueRef value) {
  return with_sign(lowering, LLVMTypeOf(value), value_text(lowering, value));
}

static const char *member_text(struct lowering *lowering, LLVMValueRef value, unsigned index) {
  return format(lowering, "t%u_%u", facts_of(lowering, value)->order, index);
}

void define_member(struct lowering *lowering, LLVMValueRef call, unsigned index,
                   const char *value) {
  emit(lowering, "%s %s = %s;", c_type(lowering, LLVMStructGetTypeAtIndex(LLVMTypeOf(call), index)),
       member_text(lowering, call, index), value);
}

const char *address_text(struct lowering *lowering, LLVMValueRef pointer) {
  const char *text = value_text(lowering, pointer);
  bool may_be_buffer = !LLVMIsAConstant(pointer) && ir_space(pointer) != SPACE_PRIVATE &&
                       ir_space(pointer) != SPACE_LOCAL;
  return may_be_buffer ? format(lowering, "address_of(objects, %s)", text) : text;
}

/* Whether an instruction compares a pointer with NULL, or two pointers into one object. */
static bool is_plain_comparison(struct lowering *lowering, LLVMValueRef user) {
  if (ir_opcode(user) != LLVMICmp)
    return false;
  uint32_t left = target_of(lowering, LLVMGetOperand(user, 0));
  uint32_t right = target_of(lowering, LLVMGetOperand(user, 1));
  return !left || !right || (left == right && left != ANY_OBJECT);
}

/* An operand of arithmetic, a comparison or a cast. */
static const char *side(struct lowering *lowering, LLVMValueRef user, unsigned index,
                        bool is_signed) {
  LLVMValueRef operand = LLVMGetOperand(user, index);
  if (ir_is_pointer(operand) && !is_plain_comparison(lowering, user))
    return address_text(lowering, operand);
  return (is_signed ? signed_text : value_text)(lowering, operand);
}

/* Converts a value to `type`, by way of its signed twin if asked. A scalar needs no cast back,
 * since it converts by itself when it is assigned. */
static const char *convert(struct lowering *lowering, LLVMTypeRef type, bool is_signed,
                           const char *value) {
  const char *own = c_type(lowering, type);
  const char *wanted = is_signed ? signed_type(lowering, type) : own;
  return lanes_of(type) == 1 ? format(lowering, "(%s)(%s)", wanted, value)
                             : format(lowering, "as_%s(convert_%s(%s))", own, wanted, value);
}

static const char *const operators[] = {
    [LLVMAdd] = "+",  [LLVMFAdd] = "+", [LLVMSub] = "-",   [LLVMFSub] = "-",  [LLVMMul] = "*",
    [LLVMFMul] = "*", [LLVMUDiv] = "/", [LLVMSDiv] = "/",  [LLVMFDiv] = "/",  [LLVMURem] = "%",
    [LLVMShl] = "<<", [LLVMSRem] = "%", [LLVMLShr] = ">>", [LLVMAShr] = ">>", [LLVMAnd] = "&",
    [LLVMOr] = "|",   [LLVMXor] = "^",
};

static const char *divisor_text(struct lowering *lowering, LLVMValueRef division) {
  const char *text = operand_text(lowering, division, 1);
  for (size_t i = 0; LLVMIsAInstruction(division) && i < lowering->instrument_count; i++)
    if (lowering->instruments[i].hooks->at_division)
      text = lowering->instruments[i].hooks->at_division(lowering, division, text);
  return text;
}

static const char *binary(struct lowering *lowering, LLVMValueRef value, LLVMOpcode opcode) {
  LLVMTypeRef type = LLVMTypeOf(value);
  bool is_signed = opcode == LLVMSDiv || opcode == LLVMSRem || opcode == LLVMAShr;
  /* C would widen a narrow scalar to int, which must not overflow. */
  bool narrow = lanes_of(type) == 1 && integer_bits(type) && integer_bits(type) < 32;
  const char *right = side(lowering, value, 1, is_signed);
  if (opcode == LLVMUDiv || opcode == LLVMURem)
    right = divisor_text(lowering, value);
  if (opcode == LLVMSDiv || opcode == LLVMSRem)
    right = with_sign(lowering, type, divisor_text(lowering, value));
  const char *text = format(lowering, "%s%s %s %s", narrow && !is_signed ? "(uint)" : "",
                            side(lowering, value, 0, is_signed), operators[opcode], right);
  if (narrow && integer_bits(type) == 1)
    return format(lowering, "(%s) & 1", text);
  return is_signed && lanes_of(type) > 1
             ? format(lowering, "as_%s(%s)", c_type(lowering, type), text)
             : text;
}

static const char *comparison(struct lowering *lowering, LLVMValueRef value, const char *symbol,
                              bool is_signed) {
  return format(lowering, "%s %s %s", side(lowering, value, 0, is_signed), symbol,
                side(lowering, value, 1, is_signed));
}

static const char *integer_comparison(struct lowering *lowering, LLVMValueRef value) {
  static const char *const symbols[] = {"==", "!=", ">", ">=", "<", "<=", ">", ">=", "<", "<="};
  LLVMIntPredicate predicate = LLVMGetICmpPredicate(value);
  return comparison(lowering, value, symbols[predicate - LLVMIntEQ], predicate >= LLVMIntSGT);
}

/* Each predicate that holds for NaN is the negation of one that does not. */
static const char *real_comparison(struct lowering *lowering, LLVMValueRef value) {
  static const char *const tests[] = {
      "isless", "==", ">", ">=", "<", "<=", "islessgreater", "isordered"};
  unsigned predicate = LLVMGetFCmpPredicate(value);
  bool negated = predicate > LLVMRealORD;
  unsigned ordered = negated ? LLVMRealPredicateTrue - predicate : predicate;
  const char *test =
      *tests[ordered] != 'i'
          ? comparison(lowering, value, tests[ordered], false)
          : format(lowering, "%s(%s, %s)", tests[ordered], operand_text(lowering, value, 0),
                   operand_text(lowering, value, ordered ? 1 : 0));
  return negated ? format(lowering, "!(%s)", test) : test;
}

static const char *cast(struct lowering *lowering, LLVMValueRef value, LLVMOpcode opcode) {
  LLVMTypeRef type = LLVMTypeOf(value);
  LLVMTypeRef from = LLVMTypeOf(LLVMGetOperand(value, 0));
  bool from_signed = opcode == LLVMSExt || opcode == LLVMSIToFP;
  const char *text = side(lowering, value, 0, from_signed);
  if (integer_bits(from) == 1 && !from_signed)
    text = format(lowering, "%s & 1U", text);
  text = convert(lowering, type, opcode == LLVMFPToSI, text);
  if (integer_bits(type) == 1)
    return format(lowering, "%s(%s & 1U)", lanes_of(type) > 1 ? "-" : "", text);
  return text;
}

static const char *choice(struct lowering *lowering, LLVMValueRef value) {
  LLVMValueRef condition = LLVMGetOperand(value, 0);
  LLVMTypeRef type = LLVMTypeOf(value);
  const char *yes = operand_text(lowering, value, 1);
  const char *no = operand_text(lowering, value, 2);
  if (lanes_of(LLVMTypeOf(condition)) == 1)
    return format(lowering, "%s ? %s : %s", value_text(lowering, condition), yes, no);
  return format(lowering, "select(%s, %s, %s)", no, yes,
                convert(lowering, integer_type(lowering, lane_bytes(type), lanes_of(type)), true,
                        signed_text(lowering, condition)));
}

static const char *lane_of(struct lowering *lowering, LLVMValueRef vector, unsigned lane) {
  if (LLVMIsAConstant(vector) && !LLVMIsAConstantExpr(vector) &&
      integer_bits(LLVMTypeOf(vector)) != 1)
    return value_text(lowering, LLVMGetAggregateElement(vector, lane));
  return lane_text(lowering, value_text(lowering, vector), LLVMTypeOf(vector), lane);
}

/* `chosen` if the index is `lane`, else `other`. */
static const char *if_lane(struct lowering *lowering, LLVMValueRef index, unsigned lane,
                           const char *chosen, const char *other) {
  if (LLVMIsAConstantInt(index))
    return LLVMConstIntGetZExtValue(index) == lane ? chosen : other;
  return format(lowering, "(%s == %u ? %s : %s)", value_text(lowering, index), lane, chosen, other);
}

static const char *extraction(struct lowering *lowering, LLVMValueRef value) {
  LLVMValueRef vector = LLVMGetOperand(value, 0);
  const char *text = lane_of(lowering, vector, 0);
  for (unsigned i = 1; i < lanes_of(LLVMTypeOf(vector)); i++)
    text = if_lane(lowering, LLVMGetOperand(value, 1), i, lane_of(lowering, vector, i), text);
  return integer_bits(LLVMTypeOf(value)) == 1 ? format(lowering, "%s & 1", text) : text;
}

static const char *rearranged_lane(struct lowering *lowering, LLVMValueRef value, unsigned lane) {
  LLVMValueRef first = LLVMGetOperand(value, 0);
  if (ir_opcode(value) == LLVMInsertElement)
    return if_lane(lowering, LLVMGetOperand(value, 2), lane,
                   format(lowering, "%s%s", integer_bits(LLVMTypeOf(value)) == 1 ? "-" : "",
                          operand_text(lowering, value, 1)),
                   lane_of(lowering, first, lane));
  unsigned width = lanes_of(LLVMTypeOf(first));
  int source = LLVMGetMaskValue(value, lane);
  if (source < 0)
    return literal(lowering, lane_type(LLVMTypeOf(value)), 0);
  return lane_of(lowering, LLVMGetOperand(value, (unsigned)source / width),
                 (unsigned)source % width);
}

static const char *rearrangement(struct lowering *lowering, LLVMValueRef value) {
  LLVMTypeRef type = LLVMTypeOf(value);
  const char *lanes[MAX_LANES] = {0};
  for (unsigned i = 0; i < lanes_of(type) && i < MAX_LANES; i++)
    lanes[i] = format(lowering, "(%s)%s", c_type(lowering, lane_type(type)),
                      rearranged_lane(lowering, value, i));
  return join_lanes(lowering, type, lanes);
}

const char *advanced_text(struct lowering *lowering, const char *pointer, const char *count,
                          uint64_t stride) {
  return format(lowering, "advanced(%s, %s, %" PRIu64 "UL)", pointer, count, stride);
}

static bool is_access(LLVMValueRef user, LLVMValueRef pointer) {
  return LLVMIsALoadInst(user) || (LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) != pointer);
}

/* Whether a pointer is used only to load and store, either itself or a member of what it points to.
 * With `elements`, an element of an array that it points to counts too. */
static bool is_only_accessed(LLVMValueRef pointer, bool elements) {
  for (LLVMUseRef use = LLVMGetFirstUse(pointer); use; use = LLVMGetNextUse(use)) {
    LLVMValueRef user = LLVMGetUser(use);
    bool picks_part =
        LLVMIsAGetElementPtrInst(user) && LLVMIsNull(LLVMGetOperand(user, 1)) &&
        (elements || LLVMGetTypeKind(LLVMGetGEPSourceElementType(user)) == LLVMStructTypeKind);
    if (!(picks_part ? is_only_accessed(user, elements) : is_access(user, pointer)))
      return false;
  }
  return true;
}

/* The text of a getelementptr, as its indices are added. The full test of each move, in advanced(),
 * would double the time of a tight loop. A pointer that goes straight to an access with one target
 * can do with less: the access is checked against that target, so a move only must not wrap
 * around. */
struct indexing {
  const char *text;
  bool leads_to_access;
  /* A move that leads out of reach may be cut to about this length, or 0 if it may not. It then
   * still leads out of reach, and no other move of the access that is cut so can cancel it. */
  uint64_t far_bytes;
};

static bool fits_32_bits(LLVMValueRef index) {
  bool is_widened = LLVMIsASExtInst(index) || LLVMIsAZExtInst(index);
  return lane_bytes(LLVMTypeOf(is_widened ? LLVMGetOperand(index, 0) : index)) <= sizeof(uint32_t);
}

static void add_index(struct lowering *lowering, void *context, LLVMValueRef index,
                      uint64_t stride) {
  struct indexing *indexing = context;
  const char *count = signed_text(lowering, index);
  bool is_cheap = indexing->leads_to_access && stride <= LONGEST_CHEAP_STRIDE;
  if (is_cheap && fits_32_bits(index))
    indexing->text =
        format(lowering, "%s + (ulong)%s * %" PRIu64 "UL", indexing->text, count, stride);
  else if (is_cheap && indexing->far_bytes)
    indexing->text =
        format(lowering, "%s + HIGH_HALF_CLAMPED(%s, %" PRIu64 ") * %" PRIu64 "UL", indexing->text,
               count, howmany(indexing->far_bytes >> 32, stride), stride);
  else
    indexing->text = advanced_text(lowering, indexing->text, count, stride);
}

static struct indexing plan_indexing(struct lowering *lowering, LLVMValueRef value) {
  struct indexing indexing = {operand_text(lowering, value, 0), false, 0};
  uint32_t target = target_of(lowering, value);
  uint32_t object;
  uint64_t offset;
  indexing.leads_to_access = target && target != ANY_OBJECT && is_only_accessed(value, true);
  if (is_only_accessed(value, false))
    indexing.far_bytes = POINTER_LONGEST_STEP;
  else if (known_address(lowering, LLVMGetOperand(value, 0), &object, &offset) && !offset)
    indexing.far_bytes = POINTER_REACH + POINTER_REACH / 4;
  return indexing;
}

static const char *element_pointer(struct lowering *lowering, LLVMValueRef value) {
  struct indexing indexing = plan_indexing(lowering, value);
  uint64_t offset = walk_indices(lowering, value, add_index, &indexing);
  const char *text = indexing.text;
  if (!IS_WITHIN(offset, LONGEST_PLAIN_MOVE))
    return advanced_text(lowering, text, format(lowering, "%" PRId64 "L", (int64_t)offset), 1);
  return offset ? format(lowering, "%s + %" PRIu64 "UL", text, offset) : text;
}

const char *arguments_text(struct lowering *lowering, LLVMValueRef call,
                           const struct prototype *prototype, unsigned first, unsigned end) {
  struct bytes text = {0};
  for (unsigned i = first; i < end; i++)
    text_format(&text, "%sas_%s(%s)", i > first ? ", " : "",
                parameter_c_type(lowering, &prototype->parameters[i]),
                operand_text(lowering, call, i));
  return text_finish(&text, lowering->arena);
}

const char *computation_text(struct lowering *lowering, LLVMValueRef value) {
  LLVMOpcode opcode = ir_opcode(value);
  LLVMTypeRef type = LLVMTypeOf(value);
  if (opcode < COUNT(operators) && operators[opcode])
    return cut_to_width(lowering, type, binary(lowering, value, opcode));
  if (opcode >= LLVMTrunc && opcode <= LLVMIntToPtr)
    return cut_to_width(lowering, type, cast(lowering, value, opcode));
  switch (opcode) {
  case LLVMFNeg:
    return format(lowering, "-%s", operand_text(lowering, value, 0));
  case LLVMFRem:
    return format(lowering, "fmod(%s, %s)", operand_text(lowering, value, 0),
                  operand_text(lowering, value, 1));
  case LLVMICmp:
    return convert(lowering, type, true, integer_comparison(lowering, value));
  case LLVMFCmp:
    return convert(lowering, type, true, real_comparison(lowering, value));
  case LLVMBitCast:
  case LLVMAddrSpaceCast:
  case LLVMFreeze:
    return format(lowering, "as_%s(%s)", c_type(lowering, type), operand_text(lowering, value, 0));
  case LLVMSelect:
    return choice(lowering, value);
  case LLVMExtractElement:
    return extraction(lowering, value);
  case LLVMInsertElement:
  case LLVMShuffleVector:
    return rearrangement(lowering, value);
  case LLVMGetElementPtr:
    return element_pointer(lowering, value);
  case LLVMExtractValue:
    if (LLVMIsACallInst(LLVMGetOperand(value, 0)))
      return member_text(lowering, LLVMGetOperand(value, 0), *LLVMGetIndices(value));
    __attribute__((fallthrough));
  default:
    refuse(lowering, "it uses an operation that OpenCL C 1.2 lacks");
    return "0";
  }
}
