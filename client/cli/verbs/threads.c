/* The verb `threads`. It passes its filter, columns, keys and order to the daemon as they were
 * typed, and prints the table. Only the default view, in which equal threads are merged, has a
 * layout of its own. */
#include <string.h>

#include "command_line.h"
#include "inspect/rows.h"
#include "job/stop.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"
#include "support/document.h"

enum { OPTION_SELECT = FIRST_FREE_OPTION, OPTION_GROUP_BY, OPTION_ORDER_BY, OPTION_STOPPED };

/* The columns of the view in which equal threads are merged. */
enum { STATE, FILE_NAME, LINE, FUNCTION, STOPPED, FLAGGED, FROZEN, COUNT, FIRST, MERGED_COLUMNS };

static json_t *merged_row(const heddle_table *table, const heddle_cell *const *row) {
  AUTO_FREE char *place = stop_place(row[FILE_NAME]->text, (uint32_t)row[LINE]->integer);
  json_t *marks = must(json_array());
  for (size_t mark = STOPPED; mark <= FROZEN; mark++)
    if (row[mark]->integer)
      json_array_append_new(
          marks, document_text(table->columns[mark] + strspn(table->columns[mark], "$")));
  return must(json_pack("{so so so so so so}", "count", document_text(row[COUNT]->text), "first",
                        document_text(row[FIRST]->text), "state", document_text(row[STATE]->text),
                        "place", document_text(place), "function",
                        document_text(row[FUNCTION]->text), "marks", marks));
}

static void write_merged(const heddle_table *table, size_t count) {
  static const struct table_column columns[] = {
      {"count", "THREADS", COLUMN_PLAIN},
      {"first", "FIRST", COLUMN_PLAIN},
      {"state", "STATE", COLUMN_PLAIN},
      {"place", "AT", COLUMN_PLAIN},
      {"function", "IN", COLUMN_PLAIN},
      {"marks", "MARKS", COLUMN_PLAIN},
      {0},
  };
  AUTO_JSON json_t *rows = must(json_array());
  for (size_t i = 0; i < count && table->column_count >= MERGED_COLUMNS; i++)
    json_array_append_new(rows, merged_row(table, table->rows[i]));
  table_write_text(stdout, columns, rows);
}

static heddle_status fetch(const struct inspection *inspection, const void *question,
                           heddle_page page, const heddle_table **table) {
  heddle_query query = *(const heddle_query *)question;
  query.page = page;
  return heddle_threads_query(inspection->connection, inspection->job, &query, table);
}

static char *joined(const struct invocation *invocation, int option) {
  char *list = NULL;
  for (size_t i = 0; i < invocation->option_count; i++)
    if (invocation->options[i].id == option)
      text_join(&list, ", ", invocation->options[i].value);
  return list;
}

static bool inspect(struct inspection *inspection, const struct invocation *invocation) {
  AUTO(selection_clear) heddle_selection selection = {0};
  if (!selection_parse(invocation, &selection))
    return false;
  if (invocation_has(invocation, OPTION_STOPPED))
    selection_require(&selection, "$stopped");
  AUTO_FREE char *select = joined(invocation, OPTION_SELECT);
  AUTO_FREE char *group_by = joined(invocation, OPTION_GROUP_BY);
  AUTO_FREE char *order_by = joined(invocation, OPTION_ORDER_BY);
  heddle_query query = HEDDLE_OPTIONS(heddle_query, .selection = &selection, .select = select,
                                      .group_by = group_by, .order_by = order_by);
  struct row_source source = {fetch, &query, select || group_by ? NULL : write_merged};
  return rows_print(inspection, invocation, &source);
}

const struct verb threads_verb = {
    .name = "threads",
    .summary = "Select, group and count a stopped job's threads",
    .usage = "JOB [--where EXPR] [--select EXPR,...] [--group-by EXPR,...] [OPTION]...",
    .help =
        "Without --select or --group-by, equal threads merge into one row.\n\n" SELECTION_HELP
        "  --stopped        only those at a breakpoint\n"
        "  --select LIST    the columns: expressions, or count(), min, max, sum and avg\n"
        "  --group-by LIST  a row for each value of these, followed by --select or count()\n"
        "  --order-by LIST  sort by these; each may end with desc\n" PAGE_HELP
        "\nExpressions are OpenCL C, over the variables in scope and these columns:\n"
        "  $thread  $gid.x  $lid.x  $group.x  $vector  $lane  $device\n"
        "  $state  $file  $line  $function  $stopped  $flagged  $frozen\n"
        "\nExample:\n"
        "  heddle threads 7 --where 'isnan(sum)' --group-by group.x --select 'count(), min(i)'\n",
    .options = (const struct option[]){SELECTION_OPTIONS,
                                       PAGE_OPTIONS,
                                       {"select", required_argument, NULL, OPTION_SELECT},
                                       {"group-by", required_argument, NULL, OPTION_GROUP_BY},
                                       {"order-by", required_argument, NULL, OPTION_ORDER_BY},
                                       {"stopped", no_argument, NULL, OPTION_STOPPED},
                                       {0}},
    .min_operands = 1,
    .max_operands = 1,
    .prints_table = true,
    .run = inspection_run,
    .inspect = inspect,
};
