/* Queries, marks, assigns to and moves sets of a stopped job's threads. Expressions are sent as
 * text, and the job's worker evaluates them. */
#include "client/lib/inspect/inspect.h"
#include "client/lib/link/request.h"

#include <assert.h>

static_assert(sizeof(heddle_thread_range) == 2 * sizeof(uint64_t), "ranges are sent as they lie");

static heddle_status export_selection(const heddle_selection *selection, Hd__Selection *message) {
  heddle_selection known;
  TRY(OPTIONS_READ(heddle_selection, &known, selection));
  if (known.range_count && !known.ranges)
    return fail(HEDDLE_INVALID, "the selection's `ranges` is NULL");
  if (known.range_count > MAX_THREAD_RANGES)
    return fail(HEDDLE_LIMIT, "a selection can have %d ranges of ids", MAX_THREAD_RANGES);
  hd__selection__init(message);
  message->n_ids = 2 * known.range_count;
  message->ids = (uint64_t *)known.ranges;
  return request_text(known.where, "filter", &message->where);
}

heddle_status heddle_threads_query(heddle_connection *connection, uint64_t job,
                                   const heddle_query *query, const heddle_table **table) {
  REQUIRE(connection);
  REQUIRE(table);
  heddle_query known;
  Hd__Selection selection;
  char *select;
  char *group_by;
  char *order_by;
  TRY(OPTIONS_READ(heddle_query, &known, query));
  TRY(export_selection(known.selection, &selection));
  TRY(request_text(known.select, "list of columns", &select));
  TRY(request_text(known.group_by, "list of keys", &group_by));
  TRY(request_text(known.order_by, "order", &order_by));

  Hd__Page page = page_export(&known.page);
  Hd__ThreadQuery message = HD__THREAD_QUERY__INIT;
  message.selection = &selection;
  message.page = &page;
  message.select = &select;
  message.n_select = *select != '\0';
  message.group_by = &group_by;
  message.n_group_by = *group_by != '\0';
  message.order_by = &order_by;
  message.n_order_by = *order_by != '\0';
  Hd__Inspect question = INSPECT(job, THREADS, threads, &message);
  return table_ask(connection, &question, table);
}

heddle_status heddle_threads_stopped(heddle_connection *connection, uint64_t job,
                                     const heddle_page *page, const heddle_table **table) {
  heddle_selection stopped = HEDDLE_OPTIONS(heddle_selection, .where = "$stopped");
  heddle_query query = HEDDLE_OPTIONS(heddle_query, .selection = &stopped,
                                      .select = "$thread,$file,$line,$function");
  if (page)
    query.page = *page;
  return heddle_threads_query(connection, job, &query, table);
}

static heddle_status order(heddle_connection *connection, Hd__Inspect *question,
                           const heddle_outcome **outcome) {
  heddle_outcome *result;
  const Hd__Inspected *answer;
  TRY(inspect_call(connection, question, HD__INSPECTED__BODY__NOT_SET, sizeof *result, &result,
                   &answer));
  result->threads = answer->body_case == HD__INSPECTED__BODY_COUNT ? answer->count : 0;
  result->note = answer->note;
  if (outcome)
    *outcome = result;
  else
    heddle_free(result);
  return HEDDLE_OK;
}

heddle_status heddle_threads_mark(heddle_connection *connection, uint64_t job, heddle_mark mark,
                                  const heddle_selection *selection,
                                  const heddle_outcome **outcome) {
  REQUIRE(connection);
  if ((unsigned)mark > HEDDLE_THAW)
    return fail(HEDDLE_INVALID, "%d is not a heddle_mark", (int)mark);
  Hd__Selection chosen;
  TRY(export_selection(selection, &chosen));
  Hd__Mark message = HD__MARK__INIT;
  message.action = (Hd__Mark__Action)mark;
  message.selection = &chosen;
  Hd__Inspect question = INSPECT(job, MARK, mark, &message);
  return order(connection, &question, outcome);
}

heddle_status heddle_threads_assign(heddle_connection *connection, uint64_t job,
                                    const char *assignment, const heddle_selection *selection,
                                    const heddle_outcome **outcome) {
  REQUIRE(connection);
  REQUIRE(assignment);
  Hd__Selection chosen;
  Hd__Assign message = HD__ASSIGN__INIT;
  TRY(export_selection(selection, &chosen));
  TRY(request_text(assignment, "assignment", &message.assignment));
  message.selection = &chosen;
  Hd__Inspect question = INSPECT(job, ASSIGN, assign, &message);
  return order(connection, &question, outcome);
}

static heddle_status send_move(heddle_connection *connection, uint64_t job, Hd__Move__Kind kind,
                               const char *place, const heddle_selection *selection,
                               const heddle_outcome **outcome) {
  Hd__Selection chosen;
  Hd__Move message = HD__MOVE__INIT;
  TRY(export_selection(selection, &chosen));
  TRY(request_text(place, "place", &message.location));
  message.kind = kind;
  message.selection = &chosen;
  Hd__Inspect question = INSPECT(job, MOVE, move, &message);
  return order(connection, &question, outcome);
}

heddle_status heddle_threads_move(heddle_connection *connection, uint64_t job, heddle_move move,
                                  const heddle_selection *selection,
                                  const heddle_outcome **outcome) {
  REQUIRE(connection);
  if ((unsigned)move > HEDDLE_FINISH)
    return fail(HEDDLE_INVALID, "%d is not a heddle_move", (int)move);
  return send_move(connection, job, (Hd__Move__Kind)move, NULL, selection, outcome);
}

heddle_status heddle_threads_until(heddle_connection *connection, uint64_t job, const char *place,
                                   const heddle_selection *selection,
                                   const heddle_outcome **outcome) {
  REQUIRE(connection);
  REQUIRE(place);
  return send_move(connection, job, HD__MOVE__KIND__UNTIL, place, selection, outcome);
}
