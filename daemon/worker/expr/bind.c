/* The binder's entry point. It walks the tree, hands each kind of node to the file that knows it,
 * and shapes the result for its purpose: a value to show, a key, a test or an assignment. */
#include "daemon/worker/expr/binder.h"

#include "proto/base/alloc.h"
#include "proto/base/text.h"

#include <math.h>
#include <stdlib.h>

static struct operand bind_field(struct binder *binder, const struct field *field) {
  const struct type *type = field->type;
  struct instruction input = {OP_INPUT, I32, .detail = field->word};
  struct operand result = {type, .status = builder_add(&binder->builder, input)};
  input.scalar = type->scalar;
  for (unsigned i = 0; i < type->lanes; i++) {
    input.detail++;
    result.lanes[i] = builder_add(&binder->builder, input);
  }
  binder->may_be_absent = true;
  return type->kind == TYPE_POINTER ? pointer_split(binder, type, result.lanes[0], result.status)
                                    : result;
}

/* False if the node is to be bound as it would be for a thread. */
static bool bind_in_summary(struct binder *binder, const struct node *node,
                            struct operand *result) {
  const struct bind_options *options = binder->options;
  for (const struct field *field = options->fields; field < options->fields + options->field_count;
       field++) {
    if (nodes_equal(field->node, node)) {
      *result = bind_field(binder, field);
      return true;
    }
    if (node->kind == NODE_COLUMN && field->node->kind == NODE_COLUMN &&
        field->node->column == node->column && field->node->axis == ALL_AXES) {
      struct operand whole = bind_field(binder, field);
      reg lane =
          node->axis < whole.type->lanes ? whole.lanes[node->axis] : emit_constant(binder, I64, 0);
      *result = scalar_operand(I64, lane, whole.status);
      return true;
    }
  }
  if (node->kind == NODE_VARIABLE || node->kind == NODE_COLUMN ||
      (node->kind == NODE_CALL && matches(node->text, "get_global_id get_local_id get_group_id")))
    REFUSE(binder, node,
           "'%s' may differ between the threads of a row; group by it, or put it in min(), max(), "
           "sum() or avg()",
           node->text);
  return false;
}

/* Whether a node works on where its first child is, rather than on its value. */
static bool takes_place(const struct node *node) {
  return node->kind == NODE_MEMBER || node->kind == NODE_INDEX || node->kind == NODE_SIZEOF ||
         (node->kind == NODE_UNARY && *node->text == '&');
}

/* For the nodes that need all their children. */
static struct operand bind_strict(struct binder *binder, const struct node *node) {
  struct operand few[2] = {0};
  struct operand *parts =
      node->count <= COUNT(few)
          ? few
          : must(arena_array(binder->context->arena, node->count, sizeof *parts));
  bool missing = false;
  for (size_t i = 0; i < node->count; i++) {
    parts[i] = (!i && takes_place(node) ? bind_node : bind_value)(binder, node->children[i]);
    missing |= parts[i].type->kind == TYPE_MISSING;
  }
  if (missing)
    return missing_operand(binder);
  switch (node->kind) {
  case NODE_MEMBER:
    return bind_member(binder, node, parts[0]);
  case NODE_INDEX:
    return bind_index(binder, node, parts[0], parts[1]);
  case NODE_SIZEOF:
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it has one child
    return scalar_operand(U64, emit_constant(binder, U64, parts[0].type->size), 0);
  case NODE_UNARY:
    return (takes_place(node) ? address_of : bind_unary)(binder, node, parts[0]);
  case NODE_BINARY:
    return bind_binary(binder, node, parts[0], parts[1]);
  case NODE_CAST:
    return bind_cast(binder, node, parts);
  default:
    return bind_call(binder, node, parts);
  }
}

struct operand bind_node(struct binder *binder, const struct node *node) {
  struct operand result;
  if (binder->options->field_count && bind_in_summary(binder, node, &result))
    return result;
  switch (node->kind) {
  case NODE_NUMBER:
    return (struct operand){node->type,
                            .lanes = {emit_constant(binder, node->type->scalar, node->value)},
                            .is_weak = node->type->scalar == F64};
  case NODE_STRING:
    REFUSE(binder, node,
           "a string can only be compared with $state, $file or $function, by == or !=");
  case NODE_AGGREGATE:
    REFUSE(binder, node, "%s() is about many threads, and here a value of one thread is needed",
           node->text);
  case NODE_VARIABLE:
    return bind_variable(binder, node);
  case NODE_COLUMN:
    return bind_column(binder, node, node->column, node->axis);
  case NODE_CHOICE:
    return bind_choice(binder, node);
  case NODE_BINARY:
    if (matches(node->text, "&& ||"))
      return bind_logical(binder, node);
    return bind_string_test(binder, node, &result) ? result : bind_strict(binder, node);
  case NODE_CALL:
    check_call(binder, node);
    return bind_strict(binder, node);
  default:
    return bind_strict(binder, node);
  }
}

struct operand bind_value(struct binder *binder, const struct node *node) {
  return load(binder, bind_node(binder, node));
}

static void set_outputs(struct binder *binder, struct operand value, struct bytecode *bytecode) {
  bytecode->type = value.type;
  bytecode->status = value.is_stored ? readable(binder, &value) : value.status;
  if (value.is_stored || value.type->kind == TYPE_POINTER)
    value.lanes[0] = pointer_join(binder, &value);
  memcpy(bytecode->outputs, value.lanes, value.type->lanes * sizeof(reg));
}

/* Loads a whole expression's value, in a type that remembers whether it was stored as a half. */
static struct operand load_result(struct binder *binder, struct operand operand) {
  struct operand value = load(binder, operand);
  if (operand.type->kind == TYPE_NUMBER && operand.type->scalar == F16)
    value.type = widened_half_type(value.type->lanes);
  return value;
}

static void as_value(struct binder *binder, const struct node *root, struct bytecode *bytecode) {
  struct operand value = bind_node(binder, root);
  set_outputs(binder, value.type->kind == TYPE_ARRAY ? value : load_result(binder, value),
              bytecode);
}

static void as_key(struct binder *binder, const struct node *root, struct bytecode *bytecode) {
  struct operand value = bind_node(binder, root);
  if (value.type->kind >= TYPE_ARRAY)
    REFUSE(binder, root,
           "values of type %s cannot be grouped, sorted or added up; pick an element or a member",
           value.type->name);
  value = load_result(binder, value);
  if (binder->options->type && value.type->kind == TYPE_NUMBER)
    value = convert(binder, root, value, binder->options->type);
  set_outputs(binder, value, bytecode);

  enum scalar scalar = value.type->scalar;
  reg zero = emit_constant(binder, scalar, 0);
  for (reg *lane = bytecode->outputs; lane < bytecode->outputs + value.type->lanes; lane++) {
    /* All NaNs become one, and adding 0 turns -0 into it. */
    if (is_real(scalar))
      *lane = emit_select(binder, scalar, emit(binder, OP_UNEQUAL, scalar, *lane, *lane),
                          emit_constant(binder, scalar, datum_from_double(scalar, NAN)),
                          emit(binder, OP_ADD, scalar, *lane, zero));
    *lane = emit_select(binder, scalar, bytecode->status, zero, *lane);
  }
}

static void as_test(struct binder *binder, const struct node *root, struct bytecode *bytecode) {
  struct operand value = bind_value(binder, root);
  set_outputs(binder, scalar_operand(BOOL, truth(binder, root, &value), value.status), bytecode);
}

static void as_assignment(struct binder *binder, const struct node *root,
                          struct bytecode *bytecode) {
  const struct node *left = root->children[0];
  struct operand target = bind_node(binder, left), value = bind_value(binder, root->children[1]);
  if (target.type->kind != TYPE_MISSING) {
    if (target.type->kind == TYPE_POINTER)
      REFUSE(binder, left, "a pointer cannot be set; set what it points to");
    if (!target.is_stored)
      REFUSE(binder, left, "only a variable, a member, a lane or an element can be set");
    if (target.type->kind != TYPE_NUMBER)
      REFUSE(binder, left, "a whole %s cannot be set; set its elements or members",
             target.type->name);
  }
  if (target.type->kind == TYPE_MISSING || value.type->kind == TYPE_MISSING) {
    set_outputs(binder, missing_operand(binder), bytecode);
    return;
  }
  value = convert(binder, root, value, target.type);
  value.status = first_status(binder, readable(binder, &target), value.status);
  set_outputs(binder, value, bytecode);
  bytecode->outputs[TARGET_OBJECT] = target.lanes[OBJECT];
  bytecode->outputs[TARGET_OFFSET] = target.lanes[OFFSET];
  memcpy(bytecode->target_lanes, target.stored_lanes, sizeof bytecode->target_lanes);
}

static enum readiness try_to_bind(struct binder *binder, const struct node *root,
                                  struct bytecode *bytecode) {
  static void (*const shapes[])(struct binder *, const struct node *,
                                struct bytecode *) = {[AS_VALUE] = as_value,
                                                      [AS_KEY] = as_key,
                                                      [AS_TEST] = as_test,
                                                      [AS_ASSIGNMENT] = as_assignment};
  if (setjmp(binder->context->escape))
    return FAILED;
  *bytecode = (struct bytecode){0};
  shapes[binder->options->purpose](binder, root, bytecode);
  if (binder->builder.overflowed)
    REFUSE(binder, root, "this takes more than %d operations; make it shorter", MAX_INSTRUCTIONS);
  bytecode->missing = binder->missing;
  builder_finish(&binder->builder, bytecode, binder->context->arena);
  return READY;
}

enum readiness bind_bytecode(struct context *context, const struct node *root, struct place place,
                             const struct bind_options *options, struct bytecode *bytecode) {
  /* Not zeroed: the builder is large, and little of it is used. */
  AUTO_FREE struct binder *binder = xresize(NULL, 1, sizeof *binder);
  binder->context = context;
  binder->symbols = context->symbols;
  binder->options = options;
  binder->place = place;
  binder->missing = NULL;
  binder->may_be_absent = false;
  builder_reset(&binder->builder);
  return try_to_bind(binder, root, bytecode);
}
