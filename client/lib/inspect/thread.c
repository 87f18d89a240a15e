/* Questions about one thread of a stopped job. */
#include "client/lib/inspect/inspect.h"
#include "client/lib/launch/grid.h"
#include "client/lib/link/request.h"
#include "client/lib/link/result.h"

static Hd__Focus focus_on(uint64_t thread, uint32_t frame) {
  Hd__Focus focus = HD__FOCUS__INIT;
  focus.chosen = thread != HEDDLE_STOP_THREAD;
  focus.thread = focus.chosen ? thread : 0;
  focus.frame = frame;
  return focus;
}

heddle_status heddle_thread_get(heddle_connection *connection, uint64_t job, uint64_t thread,
                                const heddle_thread_info **info) {
  REQUIRE(connection);
  REQUIRE(info);
  Hd__Focus focus = focus_on(thread, 0);
  Hd__Inspect question = INSPECT(job, THREAD, thread, &focus);
  heddle_thread_info *result;
  const Hd__Inspected *answer;
  TRY(inspect_call(connection, &question, HD__INSPECTED__BODY_THREAD, sizeof *result, &result,
                   &answer));
  const Hd__ThreadFacts *facts = answer->thread;
  heddle_frame **frames = item_pointers(result_arena(result), facts->n_stack, sizeof **frames);
  if (!frames)
    return result_abandon(result);
  for (size_t i = 0; i < facts->n_stack; i++) {
    const Hd__Call *call = facts->stack[i];
    *frames[i] = (heddle_frame){call->function, call->file, call->line};
  }
  *result = (heddle_thread_info){
      .id = facts->thread,
      .vector = facts->vector,
      .lane = facts->lane,
      .device = facts->device,
      .state = (heddle_thread_state)facts->state,
      .fault = facts->fault,
      .frames = (const heddle_frame *const *)frames,
      .frame_count = (uint32_t)facts->n_stack,
      .stopped = facts->stopped,
      .flagged = facts->flagged,
      .frozen = facts->frozen,
  };
  axes_import(facts->global_id, facts->n_global_id, 0, result->global_id);
  axes_import(facts->local_id, facts->n_local_id, 0, result->local_id);
  axes_import(facts->group_id, facts->n_group_id, 0, result->group_id);
  axes_import(facts->group_size, facts->n_group_size, 1, result->group_size);
  *info = result;
  return HEDDLE_OK;
}

static heddle_status ask_for_values(heddle_connection *connection, Hd__Inspect *question,
                                    const heddle_value_list **values) {
  heddle_value_list *result;
  const Hd__Inspected *answer;
  TRY(inspect_call(connection, question, HD__INSPECTED__BODY_VALUES, sizeof *result, &result,
                   &answer));
  size_t count = answer->values->n_items;
  heddle_value **items = item_pointers(result_arena(result), count, sizeof **items);
  heddle_cell *cells = arena_array(result_arena(result), count, sizeof *cells);
  if (!items || !cells)
    return result_abandon(result);
  for (size_t i = 0; i < count; i++) {
    const Hd__Value *value = answer->values->items[i];
    cell_import(value->kind, value->text, &cells[i]);
    *items[i] = (heddle_value){value->name, value->type, &cells[i]};
  }
  *result = (heddle_value_list){count, (const heddle_value *const *)items, answer->values->thread,
                                answer->note};
  *values = result;
  return HEDDLE_OK;
}

heddle_status heddle_thread_locals(heddle_connection *connection, uint64_t job, uint64_t thread,
                                   uint32_t frame, const heddle_value_list **values) {
  REQUIRE(connection);
  REQUIRE(values);
  Hd__Focus focus = focus_on(thread, frame);
  Hd__Inspect question = INSPECT(job, LOCALS, locals, &focus);
  return ask_for_values(connection, &question, values);
}

heddle_status heddle_thread_evaluate(heddle_connection *connection, uint64_t job, uint64_t thread,
                                     uint32_t frame, const char *expressions,
                                     const heddle_value_list **values) {
  REQUIRE(connection);
  REQUIRE(expressions);
  REQUIRE(values);
  Hd__Focus focus = focus_on(thread, frame);
  Hd__Evaluate evaluate = HD__EVALUATE__INIT;
  evaluate.focus = &focus;
  TRY(request_text(expressions, "expression", &evaluate.expression));
  Hd__Inspect question = INSPECT(job, EVALUATE, evaluate, &evaluate);
  return ask_for_values(connection, &question, values);
}
