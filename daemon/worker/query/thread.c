/* Questions about one thread: its facts and call stack, its locals, and expressions. */
#include "daemon/worker/query/table.h"

#include "daemon/worker/expr/tensors.h"
#include "daemon/worker/query/tensor.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"

#include <inttypes.h>

/* One call in a thread's stack. */
struct stack_frame {
  struct place place;
  uint32_t file;
  uint32_t line;
};

static struct stack_frame innermost_frame(const struct batch *thread) {
  uint32_t point = point_of_word(thread->word[0]);
  const Hd__Point *at = thread->symbols->map->points[point];
  return (struct stack_frame){place_of_point(thread->symbols, point), at->file, at->line};
}

/* Beyond the kernel's, the scope is 0. */
static struct stack_frame calling_frame(const struct symbols *symbols, struct stack_frame frame) {
  const Hd__Scope *function = symbols->map->scopes[function_scope(symbols->map, frame.place.scope)];
  return (struct stack_frame){
      {function->parent, function->call_order}, function->call_file, function->call_line};
}

/* Makes a batch of the thread alone, and moves the request's place to the frame. */
static enum readiness focus_on(struct request *request, const Hd__Focus *focus,
                               const struct batch **thread) {
  struct context *context = &request->context;
  uint64_t id = focus && focus->chosen ? focus->thread : request->queries->default_thread;
  struct batch *batch = must(arena_alloc(context->arena, sizeof *batch));
  batch->debuggee = request->queries->debuggee;
  batch->symbols = context->symbols;
  *thread = batch;
  AWAIT(check_thread(request, id));
  batch_fill(batch, context->symbols->facts->group_size, &(struct range){id, id + 1});

  struct stack_frame frame = innermost_frame(batch);
  for (uint32_t depth = 0; focus && depth < focus->frame; depth++) {
    frame = calling_frame(context->symbols, frame);
    if (!frame.place.scope)
      return problem_set(context->problem, HD__STATUS__NOT_FOUND,
                         "thread %" PRIu64 " has no frame %u; its outermost is %u", id,
                         focus->frame, depth);
  }
  context->place = frame.place;
  return READY;
}

static datum column_value(const struct batch *thread, enum column_name column, unsigned axis) {
  datum value;
  batch_column(thread, column, axis, &value);
  return value;
}

static uint64_t *coordinates(const struct batch *thread, enum column_name column,
                             struct arena *arena) {
  uint64_t *values = must(arena_array(arena, 3, sizeof *values));
  for (unsigned axis = 0; axis < 3; axis++)
    values[axis] = column_value(thread, column, axis);
  return values;
}

static void add_stack(const struct batch *thread, struct arena *arena, Hd__ThreadFacts *facts) {
  const struct symbols *symbols = thread->symbols;
  size_t depth = 0;
  for (struct stack_frame frame = innermost_frame(thread); frame.place.scope;
       frame = calling_frame(symbols, frame))
    depth++;
  facts->stack = must(arena_array(arena, depth + 1, sizeof *facts->stack));
  for (struct stack_frame frame = innermost_frame(thread); frame.place.scope;
       frame = calling_frame(symbols, frame)) {
    Hd__Call *call = facts->stack[facts->n_stack++] = NEW_MESSAGE(arena, Hd__Call, HD__CALL__INIT);
    call->function = must(arena_string(
        arena, symbols->map->scopes[function_scope(symbols->map, frame.place.scope)]->function));
    call->file = must(arena_string(arena, symbols->map->files[frame.file]));
    call->line = frame.line;
  }
}

enum readiness answer_thread(struct request *request, const Hd__Focus *focus) {
  const struct batch *thread;
  AWAIT(focus_on(request, focus, &thread));
  const struct symbols *symbols = thread->symbols;
  struct arena *arena = request->arena;
  Hd__ThreadFacts *facts = NEW_MESSAGE(arena, Hd__ThreadFacts, HD__THREAD_FACTS__INIT);
  facts->thread = batch_thread(thread, 0);
  facts->n_global_id = facts->n_local_id = facts->n_group_id = facts->n_group_size = 3;
  facts->global_id = coordinates(thread, COLUMN_GID, arena);
  facts->local_id = coordinates(thread, COLUMN_LID, arena);
  facts->group_id = coordinates(thread, COLUMN_GROUP, arena);
  facts->group_size =
      must(arena_copy(arena, symbols->facts->grid.local, sizeof symbols->facts->grid.local));
  facts->vector = thread->local[0] / symbols->vector_width;
  facts->lane = thread->local[0] % symbols->vector_width;
  facts->device = symbols->facts->device;
  facts->state = batch_state(thread, 0);
  facts->stopped = column_value(thread, COLUMN_STOPPED, 0) != 0;
  facts->flagged = column_value(thread, COLUMN_FLAGGED, 0) != 0;
  facts->frozen = column_value(thread, COLUMN_FROZEN, 0) != 0;
  if (facts->state == HD__THREAD_FACTS__STATE__FAULTED)
    facts->fault = thread->debuggee->describe_fault(thread->debuggee, facts->thread, arena);
  add_stack(thread, arena, facts);
  request->answer->body_case = HD__INSPECTED__BODY_THREAD;
  request->answer->thread = facts;
  return READY;
}

static void begin_values(struct request *request, const struct batch *thread, size_t most) {
  Hd__Values *values = NEW_MESSAGE(request->arena, Hd__Values, HD__VALUES__INIT);
  values->items = must(arena_array(request->arena, most + 1, sizeof *values->items));
  values->thread = batch_thread(thread, 0);
  request->answer->body_case = HD__INSPECTED__BODY_VALUES;
  request->answer->values = values;
}

static void add_value(struct request *request, const char *name, const char *type,
                      Hd__CellKind kind, struct bytes *text) {
  Hd__Values *values = request->answer->values;
  Hd__Value *value = values->items[values->n_items++] =
      NEW_MESSAGE(request->arena, Hd__Value, HD__VALUE__INIT);
  value->name = must(arena_string(request->arena, name));
  value->type = must(arena_string(request->arena, type));
  value->kind = kind;
  value->text = text_finish(text, request->arena);
}

/* False if the variable is no tensor. */
static bool add_tensor(struct request *request, const char *label, const Hd__Variable *variable,
                       const struct batch *thread) {
  struct bytes text = {0};
  struct printer printer = {
      thread->symbols, {thread->debuggee, thread->slot[0], thread->local[0]}, &text};
  const char *type = variable ? print_tensor(&printer, variable, request->arena) : NULL;
  if (type)
    add_value(request, label, type, HD__CELL_KIND__CELL_COMPOUND, &text);
  return type;
}

/* Of scope 0, only the kernel's arguments are locals, and only outside its helpers. */
enum readiness answer_locals(struct request *request, const Hd__Focus *focus) {
  const struct batch *thread;
  AWAIT(focus_on(request, focus, &thread));
  const struct symbols *symbols = thread->symbols;
  struct place place = request->context.place;
  bool in_helper = calling_frame(symbols, (struct stack_frame){.place = place}).place.scope;
  begin_values(request, thread, symbols->map->n_variables);
  struct bytes text = {0};
  struct printer printer = {symbols, {thread->debuggee, thread->slot[0], thread->local[0]}, &text};
  for (const Hd__Variable **at = symbols_visible(symbols, place, request->context.arena); *at;
       at++) {
    const Hd__Variable *variable = *at;
    if ((!variable->scope && (in_helper || !variable->is_parameter)) ||
        tensor_is_shape(symbols, variable) || add_tensor(request, variable->name, variable, thread))
      continue;
    const struct type *type = &symbols->types[variable->type];
    Hd__CellKind kind = variable->is_address
                            ? print_value(&printer, type, HAS_VALUE,
                                          (datum[MAX_LANES]){POINTER_TO(variable->object)})
                            : print_stored(&printer, type, (struct address){variable->object, 0});
    add_value(request, variable->name, type->name, kind, &text);
  }
  return READY;
}

static void add_result(struct request *request, const char *label, const struct formula *formula,
                       const struct batch *batch) {
  struct evaluator *evaluator = evaluator_create(formula, false);
  struct results results = evaluator_run(evaluator, batch);
  struct bytes text = {0};
  const struct type *type = formula->bytecodes->type;
  add_value(request, label, type->name, print_result(&text, batch, 0, type, &results), &text);
  if (results.status[0] == OUT_OF_SCOPE && formula->bytecodes->missing)
    request->answer->note =
        must(arena_format(request->arena, "'%s' is not in scope for thread %" PRIu64,
                          formula->bytecodes->missing->text, batch_thread(batch, 0)));
  evaluator_free(evaluator);
}

/* An expression with an aggregate is about all threads. */
static enum readiness add_summary(struct request *request, char *label) {
  Hd__ThreadQuery query = HD__THREAD_QUERY__INIT;
  query.select = &label;
  query.n_select = 1;
  struct table *table = xalloc(1, sizeof *table);
  enum readiness result = table_compute(request, &query, table);
  if (result == READY) {
    AUTO_FREE struct batch *batch =
        batch_create(request->queries->debuggee, request->context.symbols);
    batch_add_record(batch, &table->records, 0);
    add_result(request, label, table->columns, batch);
    note_out_of_scope(request, table->out_of_scope);
  }
  table_free(table);
  return result;
}

enum readiness answer_evaluate(struct request *request, const Hd__Evaluate *evaluate) {
  const struct batch *thread;
  struct context *context = &request->context;
  struct expressions list = {0};
  AWAIT(focus_on(request, evaluate->focus, &thread));
  AWAIT(parse_list(context, evaluate->expression, EXPRESSION_LIST, &list));
  begin_values(request, thread, list.count);
  for (const struct expression *item = list.items; item < list.items + list.count; item++) {
    if (node_find(item->root, NODE_AGGREGATE, NULL)) {
      AWAIT(add_summary(request, item->label));
      continue;
    }
    if (item->root->kind == NODE_VARIABLE &&
        add_tensor(request, item->label,
                   symbols_resolve(context->symbols, item->root->candidates, context->place),
                   thread))
      continue;
    struct bytecode bytecode;
    AWAIT(bind_bytecode(context, item->root, context->place,
                        &(struct bind_options){.purpose = AS_VALUE}, &bytecode));
    add_result(request, item->label, &(struct formula){item->root, &bytecode, .count = 1}, thread);
  }
  return READY;
}
