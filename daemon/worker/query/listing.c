/* Answers the requests that list one thread's values: its locals, some expressions, or a page of
 * the children of one expression.
 *
 * Nothing is kept between requests. Each child comes with an expression that gives it, and a client
 * goes further down by asking for the children of that: `points`, `points[3]`, `points[3].mass`. */
#include "daemon/worker/query/table.h"

#include "daemon/worker/expr/tensors.h"
#include "daemon/worker/query/tensor.h"
#include "daemon/worker/query/tree.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"

#include <inttypes.h>
#include <sys/param.h>

/* A node takes about 100 bytes once it is unpacked, and a child's expression up to 4 KiB on the
 * wire. These keep an answer within what frame.h lets a receiver take. */
enum { MAX_ANSWER_NODES = 1 << 16, MAX_PAGE_CHILDREN = 4096 };

struct listing {
  struct request *request;
  const struct batch *thread;
  Hd__Values *values;
  size_t nodes;
  const struct range *children; /* the ones to list in place of an expression's value, or NULL */
};

static enum readiness begin_listing(struct request *request, const Hd__Focus *focus, size_t most,
                                    struct listing *listing) {
  Hd__Values *values = NEW_MESSAGE(request->arena, Hd__Values, HD__VALUES__INIT);
  *listing = (struct listing){request, .values = values};
  AWAIT(focus_on(request, focus, &listing->thread));
  values->items = must(arena_array(request->arena, most + 1, sizeof *values->items));
  values->thread = batch_thread(listing->thread, 0);
  request->answer->body_case = HD__INSPECTED__BODY_VALUES;
  request->answer->values = values;
  return READY;
}

static Hd__Value *add_value(struct listing *listing, const char *name, const struct value *value) {
  struct arena *arena = listing->request->arena;
  Hd__Value *item = NEW_MESSAGE(arena, Hd__Value, HD__VALUE__INIT);
  listing->values->items[listing->values->n_items++] = item;
  item->name = must(arena_string(arena, name));
  item->type = must(arena_string(arena, value->type->name));
  item->children = value_child_count(value);
  item->indexed = value_is_indexed(value);
  if (listing->request->wants_trees && listing->nodes < MAX_ANSWER_NODES) {
    item->tree = tree_build(value, arena, &item->n_tree);
    item->kind = item->tree[0]->kind;
    listing->nodes += item->n_tree;
  } else {
    struct bytes text = {0};
    item->kind = tree_print(&text, value);
    item->text = text_finish(&text, arena);
  }
  return item;
}

/* ---- Children ---- */

/* The text to which `[3]` or `.x` can be added. */
static const char *as_operand(const struct expression *expression, struct arena *arena) {
  enum node_kind kind = expression->root->kind;
  if (kind == NODE_UNARY || kind == NODE_BINARY || kind == NODE_CHOICE || kind == NODE_CAST)
    return must(arena_format(arena, "(%s)", expression->label));
  return expression->label;
}

static void add_children(struct listing *listing, const struct expression *expression,
                         const struct value *parent) {
  struct arena *arena = listing->request->arena, *scratch = listing->request->context.arena;
  const char *operand = as_operand(expression, scratch);
  listing->values->total = value_child_count(parent);
  uint64_t end = MIN(listing->children->end, listing->values->total);
  for (uint64_t i = listing->children->start; i < end && listing->nodes < MAX_ANSWER_NODES; i++) {
    const char *name = must(arena_format(scratch, "[%" PRIu64 "]", i));
    struct value child = value_child(parent, i, &name);
    add_value(listing, name, &child)->expression =
        must(parent->tensor_shape ? arena_format(arena, "tensor_flat(%s, %" PRIu64 ")", operand, i)
                                  : arena_format(arena, "%s%s%s", operand,
                                                 value_is_indexed(parent) ? "" : ".", name));
  }
}

/* ---- Expressions ---- */

static void add_answer(struct listing *listing, const struct expression *expression,
                       const struct value *value) {
  if (listing->children)
    add_children(listing, expression, value);
  else
    add_value(listing, expression->label, value);
}

static void add_result(struct listing *listing, const struct expression *expression,
                       const struct formula *formula, const struct batch *batch) {
  struct request *request = listing->request;
  struct evaluator *evaluator = evaluator_create(formula, false);
  struct results results = evaluator_run(evaluator, batch);
  struct value value = value_of_result(batch, 0, formula->bytecodes->type, &results);
  evaluator_free(evaluator);
  add_answer(listing, expression, &value);
  if (value.status == OUT_OF_SCOPE && formula->bytecodes->missing)
    request->answer->note =
        must(arena_format(request->arena, "'%s' is not in scope for thread %" PRIu64,
                          formula->bytecodes->missing->text, batch_thread(batch, 0)));
}

/* An expression with an aggregate is about all threads: it is a table of one row and one column. */
static enum readiness add_summary(struct listing *listing, const struct expression *expression) {
  struct request *request = listing->request;
  Hd__ThreadQuery query = HD__THREAD_QUERY__INIT;
  char *label = expression->label;
  query.select = &label;
  query.n_select = 1;
  struct table *table = xalloc(1, sizeof *table);
  enum readiness result = table_compute(request, &query, table);
  if (result == READY) {
    AUTO_FREE struct batch *batch =
        batch_create(request->queries->debuggee, request->context.symbols);
    batch_add_record(batch, &table->records, 0);
    add_result(listing, expression, table->columns, batch);
    note_out_of_scope(request, table->out_of_scope);
  }
  table_free(table);
  return result;
}

static enum readiness add_expression(struct listing *listing, const struct expression *expression) {
  struct context *context = &listing->request->context;
  const struct node *root = expression->root;
  if (node_find(root, NODE_AGGREGATE, NULL))
    return add_summary(listing, expression);
  const Hd__Variable *variable =
      root->kind == NODE_VARIABLE
          ? symbols_resolve(context->symbols, root->candidates, context->place)
          : NULL;
  struct value tensor;
  if (variable && value_of_tensor(listing->thread, variable, context->arena, &tensor)) {
    add_answer(listing, expression, &tensor);
    return READY;
  }
  struct bytecode bytecode;
  AWAIT(bind_bytecode(context, root, context->place, &(struct bind_options){.purpose = AS_VALUE},
                      &bytecode));
  add_result(listing, expression, &(struct formula){root, &bytecode, .count = 1}, listing->thread);
  return READY;
}

/* ---- The requests ---- */

/* Of scope 0, only the kernel's arguments are locals, and only outside its helpers. */
enum readiness answer_locals(struct request *request, const Hd__Focus *focus) {
  struct context *context = &request->context;
  const struct symbols *symbols = context->symbols;
  struct listing listing;
  AWAIT(begin_listing(request, focus, symbols->map->n_variables, &listing));
  bool in_helper = function_scope(symbols->map, context->place.scope) > KERNEL_SCOPE;
  for (const Hd__Variable **at = symbols_visible(symbols, context->place, context->arena); *at;
       at++) {
    const Hd__Variable *variable = *at;
    if ((!variable->scope && (in_helper || !variable->is_parameter)) ||
        tensor_is_shape(symbols, variable))
      continue;
    struct value value;
    if (!value_of_tensor(listing.thread, variable, context->arena, &value))
      value = value_of_variable(listing.thread, variable);
    add_value(&listing, variable->name, &value);
  }
  return READY;
}

enum readiness answer_evaluate(struct request *request, const Hd__Evaluate *evaluate) {
  struct listing listing;
  struct expressions list = {0};
  AWAIT(begin_listing(request, evaluate->focus, MAX_EXPRESSIONS, &listing));
  AWAIT(parse_list(&request->context, evaluate->expression, EXPRESSION_LIST, &list));
  for (size_t i = 0; i < list.count; i++)
    AWAIT(add_expression(&listing, &list.items[i]));
  return READY;
}

enum readiness answer_children(struct request *request, const Hd__Children *children) {
  struct range wanted = page_range(children->page, MAX_PAGE_CHILDREN);
  struct listing listing;
  struct expressions list = {0};
  AWAIT(begin_listing(request, children->focus, range_size(wanted), &listing));
  AWAIT(parse_list(&request->context, children->expression, ONE_EXPRESSION, &list));
  listing.children = &wanted;
  return add_expression(&listing, list.items);
}
