/* The verb buffers, which lists, fetches and removes the buffers that the daemon keeps under
 * labels. */
#include <string.h>

#include "command_line.h"
#include "job/results.h"
#include "proto/base/alloc.h"
#include "support/document.h"

static const struct table_column columns[] = {
    {"label", "LABEL", COLUMN_PLAIN},     {"type", "TYPE", COLUMN_PLAIN},
    {"shape", "SHAPE", COLUMN_SIZES},     {"bytes", "SIZE", COLUMN_BYTES},
    {"on_host", "ON HOST", COLUMN_PLAIN}, {"devices", "ON DEVICES", COLUMN_PLAIN},
    {"damaged", "DAMAGED", COLUMN_PLAIN}, {0},
};

static json_t *describe(const char *label, const heddle_layout *layout, uint64_t bytes) {
  json_t *row = must(json_object());
  json_object_set_new(row, "label", document_text(label));
  json_object_set_new(row, "type", document_text(layout ? layout->type_name : "bytes"));
  json_object_set_new(row, "shape",
                      layout && layout->rank <= HEDDLE_MAX_RANK
                          ? document_counts(layout->shape, layout->rank)
                          : document_counts(&bytes, 1));
  json_object_set_new(row, "bytes", document_count(bytes));
  return row;
}

static json_t *describe_kept(const heddle_kept_info *kept) {
  json_t *row = describe(kept->label, kept->layout, kept->bytes);
  json_t *devices = must(json_array());
  for (uint32_t i = 0; i < kept->device_count; i++)
    json_array_append_new(devices, document_count(kept->devices[i]));
  json_object_set_new(row, "on_host", json_boolean(kept->on_host));
  json_object_set_new(row, "devices", devices);
  json_object_set_new(row, "damaged", json_boolean(kept->damaged));
  return row;
}

static bool list(const struct invocation *invocation) {
  AUTO(session_close) struct session session = {0};
  AUTO_RESULT const heddle_kept_list *kept = NULL;
  if (!session_open(&session, invocation, 0) ||
      !library_ok(heddle_kept_query(session.connection, &kept)))
    return false;
  json_t *rows = must(json_array());
  AUTO_JSON json_t *document = must(json_pack("{so}", "buffers", rows));
  for (size_t i = 0; i < kept->count; i++)
    json_array_append_new(rows, describe_kept(kept->items[i]));
  table_print(invocation->format, columns, document, "buffers");
  return true;
}

/* `file` may be NULL, to print it. */
static bool get(const struct invocation *invocation, const char *label, const char *file) {
  AUTO(results_clear) struct results results = {.format = invocation->format};
  AUTO(session_close) struct session session = {0};
  const heddle_buffer_info *info = NULL;
  if (!file)
    results_add_print(&results, label);
  else if (!results_add_file(&results, label, file))
    return false;
  if (!session_open(&session, invocation, 0) || !session_add_queue(&session, NULL) ||
      !library_ok(heddle_kept_open(session.connection, label, &results.items->buffer)) ||
      !library_ok(heddle_buffer_describe(results.items->buffer, &info)) ||
      !results_fetch(&results, &session))
    return false;
  AUTO_JSON json_t *document = describe(label, info->layout, info->bytes);
  results_print(&results, document);
  return true;
}

/* Opening them all first means that a mistyped label removes nothing. */
static bool remove_all(const struct invocation *invocation, const char *const *labels,
                       size_t count) {
  AUTO(session_close) struct session session = {0};
  if (!session_open(&session, invocation, 0))
    return false;
  for (size_t i = 0; i < count; i++) {
    heddle_buffer *buffer = NULL;
    if (!library_ok(heddle_kept_open(session.connection, labels[i], &buffer)))
      return false;
    heddle_buffer_release(buffer);
  }
  json_t *removed = must(json_array());
  AUTO_JSON json_t *document = must(json_pack("{so}", "removed", removed));
  for (size_t i = 0; i < count; i++) {
    if (!library_ok(heddle_kept_remove(session.connection, labels[i])))
      return false;
    json_array_append_new(removed, document_text(labels[i]));
  }
  if (invocation->format == OUTPUT_JSON)
    document_print(document);
  return true;
}

static bool run(const struct invocation *invocation) {
  const char *const *operands = invocation->operands;
  size_t count = invocation->operand_count;
  if (count == 0)
    return list(invocation);
  if (strcmp(operands[0], "get") == 0 && (count == 2 || count == 3))
    return get(invocation, operands[1], count == 3 ? operands[2] : NULL);
  if (strcmp(operands[0], "rm") == 0 && count >= 2)
    return remove_all(invocation, operands + 1, count - 1);
  return invocation_misused(invocation, "expected 'get' with a label, or 'rm' with labels");
}

const struct verb buffers_verb = {
    .name = "buffers",
    .summary = "List, fetch or remove the buffers left by 'run --keep'",
    .usage = "[get LABEL [FILE] | rm LABEL...]",
    .help = "  get LABEL       print the buffer\n"
            "  get LABEL FILE  write it as .npy, .csv, .tsv, .txt, .png or .bin\n"
            "  rm LABEL...     remove buffers\n",
    .max_operands = SIZE_MAX,
    .prints_table = true,
    .run = run,
};
