/* Describes one thread of a stopped job: its coordinates, its state and its call stack. */
#include "client/lib/inspect/inspect.h"
#include "client/lib/launch/grid.h"
#include "client/lib/link/result.h"

heddle_status heddle_thread_get(heddle_connection *connection, uint64_t job, uint64_t thread,
                                const heddle_thread_info **info) {
  REQUIRE(connection);
  REQUIRE(info);
  Hd__Focus focus = focus_export(thread, 0);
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
