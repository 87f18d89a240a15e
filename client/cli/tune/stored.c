#include "tune/stored.h"

#include <string.h>

#include "command_line.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"
#include "session.h"
#include "support/document.h"
#include "support/failure.h"

static const struct table_column columns[] = {
    {"id", "ID", COLUMN_PLAIN},         {"file", "FILE", COLUMN_PLAIN},
    {"variants", NULL, COLUMN_PLAIN},   {"grid", "GRID", COLUMN_SIZES},
    {"kernel", "KERNEL", COLUMN_PLAIN}, {"macros", "MACROS", COLUMN_PLAIN},
    {"local", "LOCAL", COLUMN_SIZES},   {"seconds", "TIME", COLUMN_SECONDS},
    {"tuned", "TUNED", COLUMN_PLAIN},   {"device", "DEVICE", COLUMN_PLAIN},
    {"driver", NULL, COLUMN_PLAIN},     {0},
};

static json_t *winner_document(const heddle_winner *winner) {
  json_t *row = must(json_object());
  json_object_set_new(row, "id", document_text(winner->id));
  json_object_set_new(row, "file", document_text(winner->path));
  json_object_set_new(row, "variants", document_text(winner->variants));
  json_object_set_new(row, "grid", document_counts(winner->extent, winner->dimensions));
  json_object_set_new(row, "kernel", document_text(winner->kernel));
  json_object_set_new(row, "macros", document_texts(winner->macros, winner->macro_count));
  json_object_set_new(row, "local", document_counts(winner->local, winner->dimensions));
  json_object_set_new(row, "seconds", document_seconds(winner->median_ns));
  json_object_set_new(row, "tuned", document_time(winner->time));
  json_object_set_new(row, "device", document_text(winner->device));
  json_object_set_new(row, "driver", document_text(winner->driver));
  return row;
}

/* Takes over the rows. */
static void print(enum output_format format, const heddle_winner_list *list, const char *key,
                  json_t *rows) {
  AUTO_JSON json_t *document =
      must(json_pack("{so so}", "file", document_text(list->file), key, rows));
  if (format == OUTPUT_TEXT && !json_array_size(rows))
    note("no winners are stored");
  else
    table_print(format, columns, document, key);
}

bool stored_list(const struct invocation *invocation) {
  AUTO(session_close) struct session session = {0};
  AUTO_RESULT const heddle_winner_list *list = NULL;
  if (invocation->operand_count)
    return invocation_misused(invocation, "--list takes no operand");
  if (!session_open(&session, invocation, 0) ||
      !library_ok(heddle_winner_query(session.connection, &list)))
    return false;
  json_t *rows = must(json_array());
  for (size_t i = 0; i < list->count; i++)
    json_array_append_new(rows, winner_document(list->items[i]));
  print(invocation->format, list, "winners", rows);
  return true;
}

/* Any of the variants names a winner, and a bundled file goes by the name that commands take. */
static bool is_named(const heddle_winner *winner, const char *word) {
  AUTO_FREE char *variants = xformat(",%s,", winner->variants);
  AUTO_FREE char *variant = xformat(",%s,", word);
  AUTO_FREE char *bundled = xformat("<bundled>/%s.cl", word);
  return strcmp(word, "all") == 0 || strcmp(word, winner->id) == 0 || strstr(variants, variant) ||
         strcmp(word, winner->path) == 0 || strcmp(bundled, winner->path) == 0;
}

/* Marks the winners that the operands name. */
static bool choose(const struct invocation *invocation, const heddle_winner_list *list,
                   bool *chosen) {
  for (size_t at = 0; at < invocation->operand_count; at++) {
    const char *word = invocation->operands[at];
    bool found = strcmp(word, "all") == 0;
    for (size_t i = 0; i < list->count; i++)
      if (is_named(list->items[i], word))
        found = chosen[i] = true;
    if (!found)
      return REFUSE("no winner has the id, kernel or file '%s'\n'heddle tune --list' shows them",
                    word);
  }
  return true;
}

bool stored_forget(const struct invocation *invocation) {
  AUTO(session_close) struct session session = {0};
  AUTO_RESULT const heddle_winner_list *list = NULL;
  if (!invocation->operand_count)
    return invocation_misused(invocation, "--forget needs ids, kernels, files or 'all'");
  if (!session_open(&session, invocation, 0) ||
      !library_ok(heddle_winner_query(session.connection, &list)))
    return false;
  AUTO_FREE bool *chosen = xalloc(list->count, sizeof *chosen);
  if (!choose(invocation, list, chosen))
    return false;
  bool all = !memchr(chosen, false, list->count);
  if (all && list->count && !library_ok(heddle_winner_forget_all(session.connection)))
    return false;
  AUTO_JSON json_t *rows = must(json_array());
  for (size_t i = 0; i < list->count; i++) {
    if (!chosen[i])
      continue;
    if (!all && !library_ok(heddle_winner_forget(session.connection, list->items[i]->id)))
      return false;
    json_array_append_new(rows, winner_document(list->items[i]));
  }
  if (invocation->format == OUTPUT_TEXT)
    note("forgot %zu winner%s", json_array_size(rows), text_plural(json_array_size(rows)));
  else
    print(invocation->format, list, "forgotten", json_incref(rows));
  return true;
}
