/* Binds unary and binary operators, `?:` and casts, by OpenCL C's rules. On vectors they work lane
 * by lane. The status of an operand that C would not have evaluated is dropped, which is how `&&`,
 * `||` and `?:` short-circuit. */
#include "daemon/worker/expr/binder.h"

#include "proto/base/text.h"

struct operator_rule {
  const char *sign;
  enum opcode code;
  bool swapped;
};

static const struct operator_rule rules[] = {
    {"+", OP_ADD, false},          {"-", OP_SUBTRACT, false},  {"*", OP_MULTIPLY, false},
    {"/", OP_DIVIDE, false},       {"%", OP_REMAINDER, false}, {"&", OP_AND, false},
    {"|", OP_OR, false},           {"^", OP_XOR, false},       {"<<", OP_SHIFT_LEFT, false},
    {">>", OP_SHIFT_RIGHT, false}, {"==", OP_EQUAL, false},    {"!=", OP_UNEQUAL, false},
    {"<", OP_LESS, false},         {"<=", OP_AT_MOST, false},  {">", OP_LESS, true},
    {">=", OP_AT_MOST, true}};

static void require_integers(struct binder *binder, const struct node *node,
                             const struct operand *operand) {
  if (is_real(operand->type->scalar))
    REFUSE(binder, node, "'%s' needs integers, not %s%s", node->text, operand->type->name,
           equal(node->text, "%") ? "; use fmod()" : "");
}

struct operand bind_unary(struct binder *binder, const struct node *node, struct operand operand) {
  char sign = *node->text;
  if (sign == '*')
    return dereference(binder, node, operand);
  if (sign == '!' && operand.type->lanes == 1)
    return scalar_operand(I32, emit(binder, OP_EQUAL, I32, truth(binder, node, &operand), 0),
                          operand.status);
  bool is_weak = operand.is_weak;
  balance(binder, node, &operand, 1, false);
  if (sign == '~')
    require_integers(binder, node, &operand);
  enum scalar scalar = operand.type->scalar;
  for (reg *lane = operand.lanes; lane < operand.lanes + operand.type->lanes; lane++) {
    if (sign == '-')
      *lane = emit_negate(binder, scalar, *lane);
    else if (sign == '~')
      *lane = emit(binder, OP_XOR, scalar, *lane, emit_constant(binder, scalar, UINT64_MAX));
    else if (sign == '!')
      *lane = emit(binder, OP_EQUAL, scalar, *lane, emit_constant(binder, scalar, 0));
  }
  operand.is_weak = is_weak;
  return sign == '!' ? comparison_result(binder, operand, operand.type) : operand;
}

struct operand absorb_absence(struct binder *binder, const struct node *node,
                              struct operand result) {
  if (!binder->may_be_absent || result.type->lanes > 1)
    return result;
  reg absent = emit(binder, OP_EQUAL, I32, result.status, emit_constant(binder, I32, ABSENT));
  reg holds =
      equal(node->text, "!=")
          ? emit(binder, OP_EITHER, I32, absent, result.lanes[0])
          : emit(binder, OP_BOTH, I32, emit(binder, OP_EQUAL, I32, absent, 0), result.lanes[0]);
  return scalar_operand(I32, holds, emit_select(binder, I32, absent, 0, result.status));
}

static struct operand on_numbers(struct binder *binder, const struct node *node, enum opcode code,
                                 struct operand left, struct operand right) {
  bool compares = code >= OP_EQUAL;
  struct operand pair[] = {left, right};
  if (code == OP_SHIFT_LEFT || code == OP_SHIFT_RIGHT) {
    /* The count has no say in the result's type. */
    require_integers(binder, node, &right);
    balance(binder, node, pair, 1, false);
    pair[1] = convert(binder, node, right, number_type(pair[0].type->scalar, right.type->lanes));
  }
  balance(binder, node, pair, 2, compares);
  struct operand result = pair[0];
  enum scalar scalar = result.type->scalar;
  if (code >= OP_REMAINDER && code <= OP_SHIFT_RIGHT)
    require_integers(binder, node, &result);
  for (unsigned i = 0; i < result.type->lanes; i++) {
    result.lanes[i] = emit(binder, code, scalar, pair[0].lanes[i], pair[1].lanes[i]);
    if ((code == OP_DIVIDE || code == OP_REMAINDER) && !is_real(scalar))
      result.status = first_status(binder, result.status,
                                   emit_select(binder, I32, pair[1].lanes[i], 0,
                                               emit_constant(binder, I32, DIVISION_BY_ZERO)));
  }
  result.is_weak = !compares && left.is_weak && right.is_weak;
  return compares ? absorb_absence(binder, node, comparison_result(binder, result, result.type))
                  : result;
}

/* A pointer as a long, which orders those into one allocation. */
static struct operand as_address(struct binder *binder, const struct node *node,
                                 struct operand operand) {
  if (operand.type->kind == TYPE_POINTER)
    return scalar_operand(I64, emit_convert(binder, U64, I64, pointer_address(binder, &operand)),
                          operand.status);
  if (!is_integer(&operand))
    REFUSE(binder, node, "a pointer does not go with a value of type %s", operand.type->name);
  return operand;
}

static struct operand on_pointers(struct binder *binder, const struct node *node, enum opcode code,
                                  struct operand left, struct operand right) {
  bool left_points = left.type->kind == TYPE_POINTER, both = left.type->kind == right.type->kind;
  if (code == OP_ADD && !left_points)
    return pointer_advance(binder, node, right, left, false);
  if ((code == OP_ADD || code == OP_SUBTRACT) && left_points && !both)
    return pointer_advance(binder, node, left, right, code == OP_SUBTRACT);
  if (code < OP_EQUAL && !(code == OP_SUBTRACT && both))
    REFUSE(binder, node, "'%s' does not work on %s and %s", node->text, left.type->name,
           right.type->name);
  struct operand result = on_numbers(binder, node, code, as_address(binder, node, left),
                                     as_address(binder, node, right));
  if (code == OP_SUBTRACT && left.type->element->size)
    result.lanes[0] = emit(binder, OP_DIVIDE, I64, result.lanes[0],
                           emit_constant(binder, I64, left.type->element->size));
  return result;
}

struct operand bind_binary(struct binder *binder, const struct node *node, struct operand left,
                           struct operand right) {
  const struct operator_rule *rule = rules;
  while (!equal(rule->sign, node->text))
    rule++;
  struct operand first = rule->swapped ? right : left, second = rule->swapped ? left : right;
  if (left.type->kind == TYPE_POINTER || right.type->kind == TYPE_POINTER)
    return on_pointers(binder, node, rule->code, first, second);
  return on_numbers(binder, node, rule->code, first, second);
}

struct operand bind_logical(struct binder *binder, const struct node *node) {
  enum opcode code = equal(node->text, "&&") ? OP_BOTH : OP_EITHER;
  struct operand pair[2];
  for (size_t i = 0; i < 2; i++)
    pair[i] = bind_value(binder, node->children[i]);
  if (pair[0].type->lanes > 1 || pair[1].type->lanes > 1) {
    if (pair[0].type->kind == TYPE_MISSING || pair[1].type->kind == TYPE_MISSING)
      return missing_operand(binder);
    balance(binder, node, pair, 2, false);
    enum scalar scalar = pair[0].type->scalar;
    for (unsigned i = 0; i < pair[0].type->lanes; i++)
      pair[0].lanes[i] = emit(binder, code, I32, emit_nonzero(binder, scalar, pair[0].lanes[i]),
                              emit_nonzero(binder, scalar, pair[1].lanes[i]));
    return comparison_result(binder, pair[0], pair[0].type);
  }
  reg left = truth(binder, node, &pair[0]), right = truth(binder, node, &pair[1]);
  reg later = code == OP_BOTH ? emit_select(binder, I32, left, pair[1].status, 0)
                              : emit_select(binder, I32, left, 0, pair[1].status);
  return scalar_operand(I32, emit(binder, code, I32, left, right),
                        first_status(binder, pair[0].status, later));
}

/* Gives both branches of a choice one type. */
static void match_branches(struct binder *binder, const struct node *node, struct operand *pair) {
  for (size_t i = 0; i < 2; i++) {
    struct operand *this = &pair[i];
    const struct operand *other = &pair[1 - i];
    if (this->type->kind == TYPE_MISSING)
      *this = *other;
    else if (other->type->kind == TYPE_POINTER && is_integer(this))
      *this = pointer_split(binder, other->type,
                            emit_convert(binder, this->type->scalar, U64, this->lanes[0]), 0);
  }
  enum type_kind kind = pair[0].type->kind;
  bool both_bool = pair[0].type->scalar == BOOL && pair[1].type->scalar == BOOL;
  if (kind != pair[1].type->kind || kind >= TYPE_ARRAY || (kind == TYPE_NUMBER && !both_bool))
    balance(binder, node, pair, 2, false);
}

struct operand bind_choice(struct binder *binder, const struct node *node) {
  struct operand parts[3];
  for (size_t i = 0; i < 3; i++)
    parts[i] = bind_value(binder, node->children[i]);
  struct operand test = parts[0], *pair = parts + 1;
  reg yes_status = pair[0].status, no_status = pair[1].status;
  match_branches(binder, node, pair);
  if (test.type->kind == TYPE_MISSING || pair[0].type->kind == TYPE_MISSING)
    return missing_operand(binder);

  if (test.type->lanes > 1) {
    const struct type *type =
        number_type(pair[0].type->scalar == BOOL ? I32 : pair[0].type->scalar, test.type->lanes);
    struct operand yes = convert(binder, node, pair[0], type),
                   no = convert(binder, node, pair[1], type);
    for (unsigned i = 0; i < type->lanes; i++)
      yes.lanes[i] =
          emit_select(binder, type->scalar, emit_top_bit(binder, test.type->scalar, test.lanes[i]),
                      yes.lanes[i], no.lanes[i]);
    yes.status = first_status(binder, test.status, first_status(binder, yes_status, no_status));
    return yes;
  }
  reg holds = truth(binder, node, &test);
  struct operand result = {.type = pair[0].type};
  result.status =
      first_status(binder, test.status, emit_select(binder, I32, holds, yes_status, no_status));
  bool points = result.type->kind == TYPE_POINTER;
  for (unsigned i = 0; i < (points ? 2 : result.type->lanes); i++)
    result.lanes[i] = emit_select(binder, points && i == OFFSET ? I64 : result.type->scalar, holds,
                                  pair[0].lanes[i], pair[1].lanes[i]);
  return result;
}

static struct operand vector_literal(struct binder *binder, const struct node *node,
                                     const struct operand *parts) {
  const struct type *type = node->type;
  struct operand vector = {.type = type};
  unsigned lanes = 0;
  for (const struct operand *part = parts; part < parts + node->count; part++) {
    require_number(binder, node, part);
    vector.status = first_status(binder, vector.status, part->status);
    for (unsigned i = 0; i < part->type->lanes; i++, lanes++)
      vector.lanes[lanes % MAX_LANES] =
          emit_convert(binder, part->type->scalar, type->scalar, part->lanes[i]);
  }
  if (lanes != type->lanes)
    REFUSE(binder, node, "%s needs %u values, not %u", type->name, type->lanes, lanes);
  return vector;
}

struct operand bind_cast(struct binder *binder, const struct node *node,
                         const struct operand *parts) {
  const struct type *type = node->type;
  if (type->scalar == F16 && binder->options->device_point)
    REFUSE(binder, node, "a condition cannot cast to half");
  struct operand from = node->count == 1 ? parts[0] : vector_literal(binder, node, parts);
  if (type->kind == TYPE_POINTER) {
    if (from.type->kind != TYPE_POINTER)
      return pointer_split(
          binder, type,
          convert(binder, node, as_address(binder, node, from), number_type(U64, 1)).lanes[0],
          from.status);
    from.type = type;
    return from;
  }
  if (from.type->kind == TYPE_POINTER && !is_real(type->scalar))
    from = as_address(binder, node, from);
  from = convert(binder, node, from, type);
  return type->scalar == F16 ? convert(binder, node, from, number_type(F32, type->lanes)) : from;
}
