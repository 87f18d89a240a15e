/* The verbs break and delete. */
#include <inttypes.h>

#include "inspect/inspection.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"
#include "support/document.h"
#include "support/escape.h"
#include "support/failure.h"
#include "support/quantity.h"

static const struct table_column columns[] = {
    {"number", "NUMBER", COLUMN_PLAIN},       {"file", "FILE", COLUMN_PLAIN},
    {"line", "LINE", COLUMN_PLAIN},           {"function", "FUNCTION", COLUMN_PLAIN},
    {"condition", "CONDITION", COLUMN_PLAIN}, {0},
};

static json_t *list_document(const struct inspection *inspection,
                             const heddle_breakpoint_list *list) {
  json_t *rows = must(json_array());
  for (size_t i = 0; i < list->count; i++) {
    const heddle_breakpoint *item = list->items[i];
    json_t *row = must(json_object());
    json_object_set_new(row, "number", document_count(item->number));
    json_object_set_new(row, "file", document_text(item->file));
    json_object_set_new(row, "line", document_count(item->line));
    json_object_set_new(row, "function", document_text(item->function));
    json_object_set_new(row, "condition", document_text(*item->condition ? item->condition : NULL));
    json_array_append_new(rows, row);
  }
  json_t *document = inspection_document(inspection);
  json_object_set_new(document, "breakpoints", rows);
  return document;
}

static void announce(const heddle_breakpoint *added) {
  text_write_line(stdout, "breakpoint %" PRIu32 " in %s at %s:%" PRIu32 "%s%s", added->number,
                  added->function, added->file, added->line, *added->condition ? " if " : "",
                  added->condition);
}

static bool add_or_list(struct inspection *inspection, const struct invocation *invocation) {
  AUTO_FREE char *place = operand_text(invocation);
  AUTO_RESULT const heddle_breakpoint_list *list = NULL;
  heddle_connection *connection = inspection->connection;
  if (!library_ok(place ? heddle_breakpoint_add(connection, inspection->job, place, &list)
                        : heddle_breakpoint_query(connection, inspection->job, &list)))
    return false;
  AUTO_JSON json_t *document = list_document(inspection, list);
  if (place && invocation->format == OUTPUT_TEXT)
    for (size_t i = 0; i < list->count; i++)
      announce(list->items[i]);
  else
    table_print(invocation->format, columns, document, "breakpoints");
  inspection_note(list->note);
  return true;
}

/* The library would take 0 for all of them. */
static bool parse_number(const char *text, uint64_t *number) {
  if (!count_parse(text, number))
    return FAILED_WITH_HINT("'break' without a place lists the breakpoints' numbers");
  return (*number > 0 && *number <= UINT32_MAX) || REFUSE("there is no breakpoint %s", text);
}

static bool remove_some(struct inspection *inspection, const struct invocation *invocation) {
  uint64_t number = HEDDLE_ALL_BREAKPOINTS;
  uint64_t deleted = 0;
  if ((invocation->operand_count > 1 && !parse_number(invocation->operands[1], &number)) ||
      !library_ok(heddle_breakpoint_delete(inspection->connection, inspection->job,
                                           (uint32_t)number, &deleted)))
    return false;
  AUTO_JSON json_t *document = inspection_document(inspection);
  json_object_set_new(document, "deleted", document_count(deleted));
  if (invocation->format == OUTPUT_JSON)
    document_print(document);
  else
    printf("deleted %" PRIu64 " breakpoint%s\n", deleted, text_plural(deleted));
  return true;
}

const struct verb break_verb = {
    .name = "break",
    .summary = "Add a breakpoint, or list them",
    .usage = "JOB ['[FILE:]LINE [if EXPR]' | 'FUNCTION [if EXPR]']",
    .help =
        "Each thread evaluates the condition on the device. A line without code stands for the\n"
        "next one that has some.\n",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .prints_table = true,
    .run = inspection_run,
    .inspect = add_or_list,
};

const struct verb delete_verb = {
    .name = "delete",
    .summary = "Delete a breakpoint, or all of them",
    .usage = "JOB [NUMBER]",
    .min_operands = 1,
    .max_operands = 2,
    .run = inspection_run,
    .inspect = remove_some,
};
