/* The binder's basic tools: functions that emit one instruction or a few, and C's rules for
 * converting numbers. */
#include "daemon/worker/expr/binder.h"

#include <math.h>
#include <sys/param.h>

static enum scalar held_as(enum scalar scalar) {
  return scalar == BOOL ? I32 : scalar;
}

reg emit(struct binder *binder, enum opcode code, enum scalar scalar, reg a, reg b) {
  return builder_add(&binder->builder, (struct instruction){code, held_as(scalar), .a = a, .b = b});
}

reg emit_constant(struct binder *binder, enum scalar scalar, datum value) {
  return builder_add(&binder->builder,
                     (struct instruction){OP_CONSTANT, held_as(scalar),
                                          .value = datum_wrap(held_as(scalar), value)});
}

reg emit_select(struct binder *binder, enum scalar scalar, reg test, reg yes, reg no) {
  return builder_add(&binder->builder, (struct instruction){OP_SELECT, held_as(scalar), .a = test,
                                                            .b = yes, .c = no});
}

reg emit_convert(struct binder *binder, enum scalar from, enum scalar to, reg value) {
  if (to == BOOL)
    return emit_nonzero(binder, from, value);
  return builder_add(&binder->builder,
                     (struct instruction){OP_CONVERT, to, .a = value, .detail = held_as(from)});
}

reg emit_nonzero(struct binder *binder, enum scalar scalar, reg value) {
  if (scalar == BOOL || gives_truth(&binder->builder.instructions[value]))
    return value;
  return emit(binder, OP_UNEQUAL, scalar, value, emit_constant(binder, scalar, 0));
}

reg emit_negate(struct binder *binder, enum scalar scalar, reg value) {
  datum zero = is_real(scalar) ? datum_from_double(scalar, -0.0) : 0;
  return emit(binder, OP_SUBTRACT, scalar, emit_constant(binder, scalar, zero), value);
}

reg emit_math(struct binder *binder, uint32_t function, enum scalar scalar, reg a, reg b) {
  return builder_add(&binder->builder,
                     (struct instruction){OP_MATH, scalar, .a = a, .b = b, .detail = function});
}

reg emit_top_bit(struct binder *binder, enum scalar scalar, reg value) {
  enum scalar as = signed_scalar(scalar);
  return emit(binder, OP_LESS, as, emit(binder, OP_BITCAST, as, value, 0),
              emit_constant(binder, as, 0));
}

reg first_status(struct binder *binder, reg a, reg b) {
  return emit_select(binder, I32, a, a, b);
}

bool is_constant(const struct binder *binder, reg value, datum *known) {
  *known = binder->builder.instructions[value].value;
  return binder->builder.instructions[value].code == OP_CONSTANT;
}

bool is_integer(const struct operand *operand) {
  const struct type *type = operand->type;
  return type->kind == TYPE_NUMBER && type->lanes == 1 && !is_real(type->scalar);
}

struct operand scalar_operand(enum scalar scalar, reg value, reg status) {
  return (struct operand){number_type(scalar, 1), status, .lanes = {value}};
}

struct operand missing_operand(struct binder *binder) {
  return (struct operand){&missing_type, .status = emit_constant(binder, I32, OUT_OF_SCOPE)};
}

void require_number(struct binder *binder, const struct node *node, const struct operand *operand) {
  if (operand->type->kind == TYPE_TEXT)
    REFUSE(binder, node,
           "a state, a file or a function can only be compared with a string, by == or !=");
  if (operand->type->kind != TYPE_NUMBER)
    REFUSE(binder, node, "this needs a number, not a value of type %s", operand->type->name);
}

struct operand convert(struct binder *binder, const struct node *node, struct operand from,
                       const struct type *type) {
  require_number(binder, node, &from);
  bool fills = from.type->lanes == 1;
  if (type->kind != TYPE_NUMBER || (!fills && from.type->lanes != type->lanes))
    REFUSE(binder, node, "%s cannot be converted to %s", from.type->name, type->name);
  struct operand to = {type, .status = from.status};
  for (unsigned i = 0; i < type->lanes; i++)
    to.lanes[i] = emit_convert(binder, from.type->scalar, type->scalar, from.lanes[fills ? 0 : i]);
  return to;
}

/* Whether a float can stand for it: 1e-60 is not 0. */
static bool yields_to_float(const struct binder *binder, const struct operand *operand) {
  datum bits;
  if (!operand->is_weak || !is_constant(binder, operand->lanes[0], &bits))
    return false;
  double value = datum_to_double(F64, bits);
  return value == 0 || ((float)value != 0 && !isinf((float)value));
}

/* Scalars are listed by rank, so the usual arithmetic conversions choose the later. A vector keeps
 * its type next to a scalar, unless that would cut a real down to an integer. */
void balance(struct binder *binder, const struct node *node, struct operand *operands, size_t count,
             bool weaken) {
  enum scalar of_scalars = I32, of_vectors = NO_SCALAR;
  unsigned lanes = 1;
  bool any_weak = false;
  reg status = 0;
  for (size_t i = 0; i < count; i++) {
    const struct type *type = operands[i].type;
    require_number(binder, node, &operands[i]);
    status = first_status(binder, status, operands[i].status);
    if (type->lanes > 1 && lanes > 1 && type->lanes != lanes)
      REFUSE(binder, node, "these vectors have %u and %u lanes", lanes, type->lanes);
    lanes = MAX(lanes, type->lanes);
    if (type->lanes > 1)
      of_vectors = MAX(of_vectors, type->scalar);
    else if (weaken && yields_to_float(binder, &operands[i]))
      any_weak = true;
    else
      of_scalars = MAX(of_scalars, held_as(type->scalar));
  }
  if (any_weak && !is_real(of_scalars))
    of_scalars = F64;
  bool vectors_win = of_vectors && (is_real(of_vectors) || !is_real(of_scalars));
  const struct type *type = number_type(vectors_win ? of_vectors : of_scalars, lanes);
  for (size_t i = 0; i < count; i++) {
    operands[i] = convert(binder, node, operands[i], type);
    operands[i].status = status;
  }
}

reg truth(struct binder *binder, const struct node *node, const struct operand *operand) {
  if (operand->type->kind == TYPE_MISSING)
    return 0;
  if (operand->type->kind == TYPE_POINTER)
    return emit_nonzero(binder, U64, pointer_join(binder, operand));
  require_number(binder, node, operand);
  if (operand->type->lanes > 1)
    REFUSE(binder, node, "a vector is neither true nor false; put it in any() or all()");
  return emit_nonzero(binder, operand->type->scalar, operand->lanes[0]);
}

struct operand comparison_result(struct binder *binder, struct operand truths,
                                 const struct type *type) {
  if (type->lanes == 1)
    return scalar_operand(I32, truths.lanes[0], truths.status);
  enum scalar scalar = signed_scalar(type->scalar);
  truths.type = number_type(scalar, type->lanes);
  for (unsigned i = 0; i < type->lanes; i++)
    truths.lanes[i] =
        emit_negate(binder, scalar, emit_convert(binder, I32, scalar, truths.lanes[i]));
  return truths;
}
