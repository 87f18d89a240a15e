/* The verb cache, which shows or clears the user's cache of built programs in the daemon. */
#include <string.h>

#include "command_line.h"
#include "proto/base/alloc.h"
#include "session.h"
#include "support/document.h"

static const struct table_column totals[] = {
    {"directory", "directory", COLUMN_PLAIN},
    {"bytes", "size", COLUMN_BYTES},
    {"limit_bytes", "limit", COLUMN_BYTES},
    {0},
};

static const struct table_column columns[] = {
    {"key", NULL, COLUMN_PLAIN},        {"last_used", "LAST USED", COLUMN_PLAIN},
    {"bytes", "SIZE", COLUMN_BYTES},    {"file", "FILE", COLUMN_PLAIN},
    {"device", "DEVICE", COLUMN_PLAIN}, {0},
};

static json_t *describe(const heddle_cache_info *cache) {
  json_t *entries = must(json_array());
  for (size_t i = 0; i < cache->count; i++) {
    const heddle_cache_entry *entry = cache->items[i];
    json_t *row = must(json_object());
    json_object_set_new(row, "key", document_text(entry->key));
    json_object_set_new(row, "file", document_text(entry->path));
    json_object_set_new(row, "device", document_text(entry->device));
    json_object_set_new(row, "bytes", document_count(entry->bytes));
    json_object_set_new(row, "last_used", document_time(entry->last_used));
    json_array_append_new(entries, row);
  }
  json_t *document = must(json_object());
  json_object_set_new(document, "directory", document_text(cache->directory));
  json_object_set_new(document, "bytes", document_count(cache->bytes));
  json_object_set_new(document, "limit_bytes", document_count(cache->limit_bytes));
  json_object_set_new(document, "entries", entries);
  return document;
}

static bool run(const struct invocation *invocation) {
  bool clears = invocation->operand_count > 0;
  if (clears && strcmp(invocation->operands[0], "clear") != 0)
    return invocation_misused(invocation, "expected 'clear', or nothing");
  AUTO(session_close) struct session session = {0};
  AUTO_RESULT const heddle_cache_info *cache = NULL;
  if (!session_open(&session, invocation, 0) ||
      (clears && !library_ok(heddle_cache_clear(session.connection))) ||
      !library_ok(heddle_cache_query(session.connection, &cache)))
    return false;
  AUTO_JSON json_t *document = describe(cache);
  if (invocation->format == OUTPUT_TEXT) {
    table_write_record(stdout, totals, document);
    if (cache->count == 0)
      return true;
    putchar('\n');
  }
  table_print(invocation->format, columns, document, "entries");
  return true;
}

const struct verb cache_verb = {
    .name = "cache",
    .summary = "Show or clear your cache of built kernels",
    .usage = "[clear]",
    .max_operands = 1,
    .prints_table = true,
    .run = run,
};
