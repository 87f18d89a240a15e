/* Binds calls of the functions that an expression may use. A table gives each one's arity and the
 * function that lowers it to instructions. The functions of reals come from the list in
 * arithmetic.h, and `as_TYPE` and `convert_TYPE` are recognised by their names. */
#include "daemon/worker/expr/binder.h"

#include "daemon/worker/expr/arithmetic.h"
#include "proto/base/text.h"

#include <math.h>

typedef struct operand lowering(struct binder *binder, const struct node *node,
                                struct operand *arguments);

static int math_index(const char *name) {
  for (int i = 0; math_functions[i].name; i++)
    if (equal(math_functions[i].name, name))
      return i;
  return -1;
}

/* Gives all arguments one real type: float, if they are integers. */
static enum scalar balance_reals(struct binder *binder, const struct node *node,
                                 struct operand *arguments) {
  balance(binder, node, arguments, node->count, true);
  const struct type *type = arguments[0].type;
  for (size_t i = 0; i < node->count && !is_real(type->scalar); i++)
    arguments[i] = convert(binder, node, arguments[i], number_type(F32, type->lanes));
  return arguments[0].type->scalar;
}

static struct operand apply_math(struct binder *binder, uint32_t function, struct operand x,
                                 const struct operand *y) {
  for (unsigned i = 0; i < x.type->lanes; i++)
    x.lanes[i] = emit_math(binder, function, x.type->scalar, x.lanes[i], y ? y->lanes[i] : 0);
  return x;
}

static struct operand apply(struct binder *binder, enum opcode code, struct operand x,
                            const struct operand *y) {
  for (unsigned i = 0; i < x.type->lanes; i++)
    x.lanes[i] = emit(binder, code, x.type->scalar, x.lanes[i], y ? y->lanes[i] : 0);
  return x;
}

static struct operand math(struct binder *binder, const struct node *node,
                           struct operand *arguments) {
  balance_reals(binder, node, arguments);
  return apply_math(binder, (uint32_t)math_index(node->text), arguments[0],
                    node->count > 1 ? &arguments[1] : NULL);
}

static struct operand classify(struct binder *binder, const struct node *node,
                               struct operand *arguments) {
  enum scalar scalar = balance_reals(binder, node, arguments);
  struct operand x = arguments[0];
  reg infinity = emit_constant(binder, scalar, datum_from_double(scalar, INFINITY));
  for (reg *lane = x.lanes; lane < x.lanes + x.type->lanes; lane++) {
    if (equal(node->text, "isnan"))
      *lane = emit(binder, OP_UNEQUAL, scalar, *lane, *lane);
    else if (equal(node->text, "signbit"))
      *lane = emit_top_bit(binder, scalar, *lane);
    else
      *lane = emit(binder, equal(node->text, "isinf") ? OP_EQUAL : OP_LESS, scalar,
                   emit_math(binder, MATH_FABS, scalar, *lane, 0), infinity);
  }
  return comparison_result(binder, x, x.type);
}

static struct operand absolute(struct binder *binder, const struct node *node,
                               struct operand *arguments) {
  balance(binder, node, arguments, 1, false);
  struct operand x = arguments[0];
  enum scalar scalar = x.type->scalar;
  if (is_real(scalar))
    return apply_math(binder, MATH_FABS, x, NULL);
  for (unsigned i = 0; i < x.type->lanes && is_signed(scalar); i++)
    x.lanes[i] = emit(binder, OP_MAX, scalar, x.lanes[i], emit_negate(binder, scalar, x.lanes[i]));
  return convert(binder, node, x, number_type(unsigned_scalar(scalar), x.type->lanes));
}

static struct operand extreme(struct binder *binder, const struct node *node,
                              struct operand *arguments) {
  balance(binder, node, arguments, node->count, true);
  struct operand result =
      apply(binder, equal(node->text, "min") ? OP_MIN : OP_MAX, arguments[0], &arguments[1]);
  return equal(node->text, "clamp") ? apply(binder, OP_MIN, result, &arguments[2]) : result;
}

static struct operand multiply_add(struct binder *binder, const struct node *node,
                                   struct operand *arguments) {
  balance_reals(binder, node, arguments);
  return apply(binder, OP_ADD, apply(binder, OP_MULTIPLY, arguments[0], &arguments[1]),
               &arguments[2]);
}

static struct operand count_bits(struct binder *binder, const struct node *node,
                                 struct operand *arguments) {
  require_number(binder, node, arguments);
  if (is_real(arguments->type->scalar))
    REFUSE(binder, node, "%s() needs an integer, not %s", node->text, arguments->type->name);
  if (arguments->type->scalar == BOOL)
    balance(binder, node, arguments, 1, false);
  return apply(binder, equal(node->text, "clz") ? OP_CLZ : OP_POPCOUNT, arguments[0], NULL);
}

/* A scalar counts if it is not 0, so that any(x > 0) means the same for scalars and vectors. */
static struct operand any_or_all(struct binder *binder, const struct node *node,
                                 struct operand *arguments) {
  const struct type *type = arguments->type;
  if (type->lanes == 1)
    return scalar_operand(I32, truth(binder, node, arguments), arguments->status);
  reg result = emit_top_bit(binder, type->scalar, arguments->lanes[0]);
  for (unsigned i = 1; i < type->lanes; i++)
    result = emit(binder, equal(node->text, "all") ? OP_BOTH : OP_EITHER, I32, result,
                  emit_top_bit(binder, type->scalar, arguments->lanes[i]));
  return scalar_operand(I32, result, arguments->status);
}

static struct operand geometry(struct binder *binder, const struct node *node,
                               struct operand *arguments) {
  enum scalar scalar = balance_reals(binder, node, arguments);
  bool is_dot = equal(node->text, "dot");
  struct operand x = arguments[0];
  if (equal(node->text, "distance"))
    x = apply(binder, OP_SUBTRACT, x, &arguments[1]);
  x = apply(binder, OP_MULTIPLY, x, is_dot ? &arguments[1] : &x);
  reg sum = x.lanes[0];
  for (unsigned i = 1; i < x.type->lanes; i++)
    sum = emit(binder, OP_ADD, scalar, sum, x.lanes[i]);
  return scalar_operand(scalar, is_dot ? sum : emit_math(binder, MATH_SQRT, scalar, sum, 0),
                        x.status);
}

static struct operand work_dimensions(struct binder *binder, const struct node *node,
                                      struct operand *arguments) {
  (void)node;
  (void)arguments;
  return scalar_operand(U32, emit_constant(binder, U32, binder->symbols->facts->grid.dimensions),
                        0);
}

static struct operand partial_local_size(struct binder *binder, const struct node *node,
                                         unsigned axis) {
  const struct grid *grid = &binder->symbols->facts->grid;
  reg whole = emit_constant(binder, I64, grid->local[axis]);
  reg before =
      emit(binder, OP_MULTIPLY, I64, bind_column(binder, node, COLUMN_GROUP, axis).lanes[0], whole);
  reg left = emit(binder, OP_SUBTRACT, I64, emit_constant(binder, I64, grid->global[axis]), before);
  return scalar_operand(U64, emit_convert(binder, I64, U64, emit(binder, OP_MIN, I64, left, whole)),
                        0);
}

static struct operand work_item(struct binder *binder, const struct node *node,
                                struct operand *arguments) {
  datum axis;
  if (!is_integer(arguments) || !is_constant(binder, arguments->lanes[0], &axis) || axis > 2)
    REFUSE(binder, node, "%s() takes 0, 1 or 2", node->text);
  const char *what = node->text + strlen("get_");
  enum column_name column = equal(what, "global_id") ? COLUMN_GID : COLUMN_LID;
  if (matches(what, "global_id local_id group_id"))
    return convert(
        binder, node,
        bind_column(binder, node, equal(what, "group_id") ? COLUMN_GROUP : column, (unsigned)axis),
        number_type(U64, 1));
  const struct grid *grid = &binder->symbols->facts->grid;
  if (equal(what, "local_size") && grid->global[axis] % grid->local[axis])
    return partial_local_size(binder, node, (unsigned)axis);
  const uint64_t *sizes = binder->symbols->groups;
  if (equal(what, "global_size"))
    sizes = grid->global;
  else if (equal(what, "local_size"))
    sizes = grid->local;
  else if (equal(what, "global_offset"))
    sizes = grid->offset;
  return scalar_operand(U64, emit_constant(binder, U64, sizes[axis]), 0);
}

/* The type that "as_float" or "convert_int4" gives, or NULL. */
static const struct type *named_result(const char *name) {
  if (!matches(name, "as_* convert_*"))
    return NULL;
  const struct type *type = builtin_type(strchr(name, '_') + 1);
  return type && type->kind == TYPE_NUMBER && type->scalar != F16 && type->scalar != BOOL ? type
                                                                                          : NULL;
}

static struct operand reinterpret(struct binder *binder, const struct node *node,
                                  struct operand *arguments) {
  const struct type *from = arguments->type, *to = named_result(node->text);
  if (starts_with(node->text, "convert_"))
    return convert(binder, node, arguments[0], to);
  require_number(binder, node, arguments);
  if (arguments->is_weak && to->size == sizeof(float))
    arguments[0] = convert(binder, node, arguments[0], from = number_type(F32, 1));
  unsigned from_bits = 8 * scalar_size(from->scalar), to_bits = 8 * scalar_size(to->scalar);
  if (from->size != to->size || from_bits * from->lanes < to_bits * to->lanes ||
      from->scalar == BOOL)
    REFUSE(binder, node, "%s() needs a value of the same size, not %s", node->text, from->name);

  enum scalar source = unsigned_scalar(from->scalar), target = unsigned_scalar(to->scalar);
  struct operand result = {to, .status = arguments->status};
  for (unsigned i = 0; i < to->lanes; i++) {
    reg bits = 0;
    for (unsigned at = 0; at < to_bits; at += from_bits) {
      unsigned start = i * to_bits + at;
      reg part = emit(binder, OP_BITCAST, source, arguments->lanes[start / from_bits], 0);
      if (start % from_bits)
        part = emit(binder, OP_SHIFT_RIGHT, source, part,
                    emit_constant(binder, source, start % from_bits));
      part = emit_convert(binder, source, target, part);
      bits = at ? emit(binder, OP_OR, target, bits,
                       emit(binder, OP_SHIFT_LEFT, target, part, emit_constant(binder, target, at)))
                : part;
    }
    result.lanes[i] = emit(binder, OP_BITCAST, to->scalar, bits, 0);
  }
  return result;
}

struct builtin {
  const char *name;
  size_t arity;
  lowering *lower;
};

static const struct builtin builtins[] = {
    {"isnan", 1, classify},
    {"isinf", 1, classify},
    {"isfinite", 1, classify},
    {"signbit", 1, classify},
    {"abs", 1, absolute},
    {"min", 2, extreme},
    {"max", 2, extreme},
    {"clamp", 3, extreme},
    {"mad", 3, multiply_add},
    {"popcount", 1, count_bits},
    {"clz", 1, count_bits},
    {"any", 1, any_or_all},
    {"all", 1, any_or_all},
    {"dot", 2, geometry},
    {"length", 1, geometry},
    {"distance", 2, geometry},
    {"get_work_dim", 0, work_dimensions},
    {"get_global_id", 1, work_item},
    {"get_local_id", 1, work_item},
    {"get_group_id", 1, work_item},
    {"get_global_size", 1, work_item},
    {"get_local_size", 1, work_item},
    {"get_num_groups", 1, work_item},
    {"get_global_offset", 1, work_item},
};

static struct builtin find_builtin(struct binder *binder, const struct node *node) {
  int index = math_index(node->text);
  if (index >= 0)
    return (struct builtin){node->text, math_functions[index].unary ? 1 : 2, math};
  if (named_result(node->text))
    return (struct builtin){node->text, 1, reinterpret};
  for (size_t i = 0; i < COUNT(builtins); i++)
    if (equal(builtins[i].name, node->text))
      return builtins[i];

  static const char *const aggregates[] = {"count", "sum", "avg"};
  struct guess guess = {.typed = node->text};
  for (size_t i = 0; i < COUNT(aggregates); i++)
    guess_consider(&guess, aggregates[i]);
  for (size_t i = 0; i < COUNT(builtins); i++)
    guess_consider(&guess, builtins[i].name);
  for (size_t i = 0; math_functions[i].name; i++)
    guess_consider(&guess, math_functions[i].name);
  REFUSE(binder, node, "'%s' is not a function that an expression can call%s", node->text,
         guess_advice(&guess, binder->context->arena));
}

void check_call(struct binder *binder, const struct node *node) {
  size_t arity = find_builtin(binder, node).arity;
  if (node->count != arity)
    REFUSE(binder, node, "%s() takes %zu argument%s, not %zu", node->text, arity,
           arity == 1 ? "" : "s", node->count);
}

struct operand bind_call(struct binder *binder, const struct node *node,
                         struct operand *arguments) {
  return find_builtin(binder, node).lower(binder, node, arguments);
}
