/* One thread's values: its locals, expressions, and the children of an expression.
 *
 * Each value is asked for as a tree, and its text is formatted here. A value may arrive as text all
 * the same: an answer has room for only so many trees, and an older daemon sends none. */
#include "client/lib/inspect/inspect.h"
#include "client/lib/link/request.h"
#include "client/lib/link/result.h"
#include "proto/messages/value_tree.h"

/* Gives the value's text, which lives in the arena if it was formatted. */
static enum tree_result format_value(const Hd__Value *value, struct arena *arena,
                                     const char **text) {
  *text = value->text;
  if (!value->n_tree)
    return TREE_OK;
  struct bytes formatted = {0};
  enum tree_result result = value_tree_format(value->tree, value->n_tree, &formatted);
  if (result == TREE_OK &&
      !(bytes_append(&formatted, "", 1) &&
        (*text = arena_copy(arena, bytes_front(&formatted), bytes_length(&formatted)))))
    result = TREE_NO_MEMORY;
  bytes_free(&formatted);
  return result;
}

static heddle_status ask_for_values(heddle_connection *connection, Hd__Inspect *question,
                                    const heddle_value_list **values) {
  heddle_value_list *result;
  const Hd__Inspected *answer;
  question->trees = true;
  TRY(inspect_call(connection, question, HD__INSPECTED__BODY_VALUES, sizeof *result, &result,
                   &answer));
  size_t count = answer->values->n_items;
  heddle_value **items = item_pointers(result_arena(result), count, sizeof **items);
  heddle_cell *entries = arena_array(result_arena(result), count, sizeof *entries);
  if (!items || !entries)
    return result_abandon(result);
  for (size_t i = 0; i < count; i++) {
    const Hd__Value *value = answer->values->items[i];
    const char *text;
    enum tree_result formatted = format_value(value, result_arena(result), &text);
    if (formatted != TREE_OK)
      return formatted == TREE_MALFORMED ? inspect_malformed(result) : result_abandon(result);
    entry_import(value->kind, text, &entries[i]);
    *items[i] = (heddle_value){
        .name = value->name,
        .type = value->type,
        .cell = &entries[i],
        .expression = *value->expression ? value->expression : value->name,
        .child_count = value->children,
        .indexed = value->indexed,
    };
  }
  *result = (heddle_value_list){
      .count = count,
      .items = (const heddle_value *const *)items,
      .thread = answer->values->thread,
      .note = answer->note,
      .total_count = answer->values->total ? answer->values->total : count,
  };
  *values = result;
  return HEDDLE_OK;
}

heddle_status heddle_thread_locals(heddle_connection *connection, uint64_t job, uint64_t thread,
                                   uint32_t frame, const heddle_value_list **values) {
  REQUIRE(connection);
  REQUIRE(values);
  Hd__Focus focus = focus_export(thread, frame);
  Hd__Inspect question = INSPECT(job, LOCALS, locals, &focus);
  return ask_for_values(connection, &question, values);
}

heddle_status heddle_thread_evaluate(heddle_connection *connection, uint64_t job, uint64_t thread,
                                     uint32_t frame, const char *expressions,
                                     const heddle_value_list **values) {
  REQUIRE(connection);
  REQUIRE(expressions);
  REQUIRE(values);
  Hd__Focus focus = focus_export(thread, frame);
  Hd__Evaluate evaluate = HD__EVALUATE__INIT;
  evaluate.focus = &focus;
  TRY(request_text(expressions, "expression", &evaluate.expression));
  Hd__Inspect question = INSPECT(job, EVALUATE, evaluate, &evaluate);
  return ask_for_values(connection, &question, values);
}

heddle_status heddle_thread_children(heddle_connection *connection, uint64_t job, uint64_t thread,
                                     uint32_t frame, const char *expression,
                                     const heddle_page *page, const heddle_value_list **values) {
  REQUIRE(connection);
  REQUIRE(expression);
  REQUIRE(values);
  Hd__Focus focus = focus_export(thread, frame);
  Hd__Page wanted = page_export(page);
  Hd__Children children = HD__CHILDREN__INIT;
  children.focus = &focus;
  children.page = &wanted;
  TRY(request_text(expression, "expression", &children.expression));
  Hd__Inspect question = INSPECT(job, CHILDREN, children, &children);
  return ask_for_values(connection, &question, values);
}
