/* The verbs `locals` and `print`, which show one thread's variables, and the values of expressions
 * in it. The library has already formatted each value. */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "inspect/entry.h"
#include "inspect/inspection.h"
#include "proto/base/alloc.h"
#include "support/document.h"
#include "support/escape.h"
#include "support/failure.h"

static void write_members(const heddle_value *value) {
  fputs("\"name\": ", stdout);
  document_write_text(stdout, value->name);
  fputs(", \"type\": ", stdout);
  document_write_text(stdout, value->type);
  fputs(", \"value\": ", stdout);
  entry_write_json(stdout, value->cell);
}

static void write_json(const struct inspection *inspection, const heddle_value_list *list,
                       const char *key) {
  AUTO_JSON json_t *document = inspection_document(inspection);
  json_object_set_new(document, "thread", document_count(list->thread));
  document_open(document);
  printf(", \"%s\": [", key);
  for (size_t i = 0; i < list->count; i++) {
    fputs(i ? ", {" : "{", stdout);
    write_members(list->items[i]);
    putchar('}');
  }
  putchar(']');
  document_close();
}

static void write_csv(const heddle_value_list *list) {
  puts("name,type,value");
  for (size_t i = 0; i < list->count; i++) {
    text_write_field(stdout, list->items[i]->name, ',');
    putchar(',');
    text_write_field(stdout, list->items[i]->type, ',');
    putchar(',');
    entry_write_csv(stdout, list->items[i]->cell);
    putchar('\n');
  }
}

static void write_declarations(const heddle_value_list *list) {
  size_t width = 0;
  for (size_t i = 0; i < list->count; i++)
    width = MAX(width, strlen(list->items[i]->type));
  for (size_t i = 0; i < list->count; i++) {
    const heddle_value *value = list->items[i];
    text_write_line(stdout, "%-*s %s = %s", (int)width, value->type, value->name,
                    value->cell->text);
  }
}

static void write_list(const struct inspection *inspection, enum output_format format,
                       const heddle_value_list *list, const char *key) {
  if (format == OUTPUT_JSON)
    write_json(inspection, list, key);
  else if (format == OUTPUT_CSV)
    write_csv(list);
  else
    write_declarations(list);
}

static bool show_locals(struct inspection *inspection, const struct invocation *invocation) {
  uint64_t thread = 0;
  uint32_t frame = 0;
  AUTO_RESULT const heddle_value_list *list = NULL;
  if (!focus_parse(inspection, invocation, &thread, &frame) ||
      !library_ok(
          heddle_thread_locals(inspection->connection, inspection->job, thread, frame, &list)))
    return false;
  write_list(inspection, invocation->format, list, "locals");
  inspection_note(list->note);
  return true;
}

static bool require_values(const heddle_value_list *list) {
  for (size_t i = 0; i < list->count; i++) {
    const heddle_cell *entry = list->items[i]->cell;
    if (entry->kind == HEDDLE_CELL_EMPTY || entry->kind == HEDDLE_CELL_ERROR)
      return REFUSE("%s has no value in thread %" PRIu64 ": %s", list->items[i]->name, list->thread,
                    entry->kind == HEDDLE_CELL_ERROR ? entry->text : "a variable is out of scope");
  }
  return true;
}

/* One value stands alone, for a script to read. */
static bool evaluate(struct inspection *inspection, const struct invocation *invocation) {
  AUTO_FREE char *expressions = operand_text(invocation);
  uint64_t thread = 0;
  uint32_t frame = 0;
  AUTO_RESULT const heddle_value_list *list = NULL;
  if (!focus_parse(inspection, invocation, &thread, &frame) ||
      !library_ok(heddle_thread_evaluate(inspection->connection, inspection->job, thread, frame,
                                         expressions, &list)) ||
      !require_values(list))
    return false;
  if (list->count == 1 && invocation->format == OUTPUT_TEXT)
    text_write_line(stdout, "%s", list->items[0]->cell->text);
  else
    write_list(inspection, invocation->format, list, "values");
  inspection_note(list->note);
  return true;
}

static const struct option options[] = {FOCUS_OPTIONS, {0}};

const struct verb locals_verb = {
    .name = "locals",
    .summary = "Show a thread's variables",
    .usage = "JOB [--thread ID] [--frame N]",
    .help = FOCUS_HELP,
    .options = options,
    .min_operands = 1,
    .max_operands = 1,
    .prints_table = true,
    .run = inspection_run,
    .inspect = show_locals,
};

const struct verb print_verb = {
    .name = "print",
    .summary = "Evaluate an expression in one thread",
    .usage = "JOB EXPR[,EXPR]... [--thread ID] [--frame N]",
    .help = FOCUS_HELP,
    .options = options,
    .min_operands = 2,
    .max_operands = SIZE_MAX,
    .prints_table = true,
    .run = inspection_run,
    .inspect = evaluate,
};
