/* Finds the thread and the stack frame that a request is about, and describes a thread. There is no
 * stack in memory: a thread's calls are the chain of function scopes around its point, and then
 * those around the call to each kept function that it is in. */
#include "daemon/worker/query/request.h"

#include "daemon/worker/expr/call_stack.h"
#include "proto/base/alloc.h"

#include <inttypes.h>

/* One call in a thread's stack. */
struct stack_frame {
  struct place place;
  uint32_t file;
  uint32_t line;
  uint32_t function; /* the kernel or kept function that it is part of */
};

static struct stack_frame frame_at(const struct symbols *symbols, uint32_t point) {
  const Hd__Point *at = symbols->map->points[point];
  return (struct stack_frame){place_of_point(symbols, point), at->file, at->line, at->function};
}

static struct stack_frame innermost_frame(const struct batch *thread) {
  return frame_at(thread->symbols, point_of_word(thread->word[0]));
}

/* Beyond the kernel's, the scope is 0. */
static struct stack_frame calling_frame(const struct batch *thread, struct stack_frame frame) {
  const Hd__Resumable *map = thread->symbols->map;
  const Hd__Scope *callee = map->scopes[function_scope(map, frame.place.scope)];
  if (!callee->parent && frame.function)
    return frame_at(thread->symbols,
                    call_into(thread->debuggee, thread->slot[0], thread->local[0], frame.function));
  return (struct stack_frame){
      {callee->parent, callee->call_order}, callee->call_file, callee->call_line, frame.function};
}

enum readiness focus_on(struct request *request, const Hd__Focus *focus,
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
    frame = calling_frame(batch, frame);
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
       frame = calling_frame(thread, frame))
    depth++;
  facts->stack = must(arena_array(arena, depth + 1, sizeof *facts->stack));
  for (struct stack_frame frame = innermost_frame(thread); frame.place.scope;
       frame = calling_frame(thread, frame)) {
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
  facts->group_size = must(arena_array(arena, 3, sizeof *facts->group_size));
  grid_group_shape(&symbols->facts->grid, thread->group[0], facts->group_size);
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
