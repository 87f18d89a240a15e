/* Adds, lists and deletes a resumable job's breakpoints. The worker parses a breakpoint's place and
 * condition, so they are sent as text. */
#include "client/lib/inspect/inspect.h"
#include "client/lib/link/request.h"
#include "client/lib/link/result.h"

/* `list` may be NULL. */
static heddle_status ask_for_list(heddle_connection *connection, Hd__Inspect *question,
                                  const heddle_breakpoint_list **list) {
  heddle_breakpoint_list *result;
  const Hd__Inspected *answer;
  TRY(inspect_call(connection, question, HD__INSPECTED__BODY_BREAKPOINTS, sizeof *result, &result,
                   &answer));
  size_t count = answer->breakpoints->n_items;
  heddle_breakpoint **items = item_pointers(result_arena(result), count, sizeof **items);
  if (!items)
    return result_abandon(result);
  for (size_t i = 0; i < count; i++) {
    const Hd__Breakpoint *item = answer->breakpoints->items[i];
    *items[i] =
        (heddle_breakpoint){item->number, item->line, item->file, item->function, item->condition};
  }
  *result = (heddle_breakpoint_list){count, (const heddle_breakpoint *const *)items, answer->note};
  if (list)
    *list = result;
  else
    heddle_free(result);
  return HEDDLE_OK;
}

heddle_status heddle_breakpoint_add(heddle_connection *connection, uint64_t job, const char *place,
                                    const heddle_breakpoint_list **added) {
  REQUIRE(connection);
  REQUIRE(place);
  Hd__Inspect question = INSPECT(job, ADD_BREAKPOINT, add_breakpoint, NULL);
  TRY(request_text(place, "breakpoint", &question.add_breakpoint));
  return ask_for_list(connection, &question, added);
}

heddle_status heddle_breakpoint_query(heddle_connection *connection, uint64_t job,
                                      const heddle_breakpoint_list **list) {
  REQUIRE(connection);
  REQUIRE(list);
  Hd__Inspect question = INSPECT(job, BREAKPOINTS, breakpoints, &nothing_message);
  return ask_for_list(connection, &question, list);
}

heddle_status heddle_breakpoint_delete(heddle_connection *connection, uint64_t job, uint32_t number,
                                       uint64_t *deleted) {
  REQUIRE(connection);
  Hd__Inspect question = INSPECT(job, DELETE_BREAKPOINT, delete_breakpoint, number);
  void *result;
  const Hd__Inspected *answer;
  TRY(inspect_call(connection, &question, HD__INSPECTED__BODY_COUNT, 0, &result, &answer));
  if (deleted)
    *deleted = answer->count;
  heddle_free(result);
  return HEDDLE_OK;
}
