/* Unpacks a page of a table. Its entries arrive in one block, each as a byte for its kind, a text
 * and a NUL. A number is also parsed, so that programs need not do so. */
#include "client/lib/inspect/inspect.h"
#include "client/lib/link/result.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

/* The program's own locale may have a decimal comma. */
static double parse_real(const char *text) {
  locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  double real = strtod_l(text, NULL, plain);
  freelocale(plain);
  return real;
}

void entry_import(Hd__CellKind kind, const char *text, heddle_cell *entry) {
  *entry = (heddle_cell){.kind = (heddle_cell_kind)kind, .text = text};
  if (entry->kind == HEDDLE_CELL_REAL)
    entry->real = parse_real(text);
  else if (entry->kind == HEDDLE_CELL_BOOL)
    entry->unsigned_integer = strcmp(text, "true") == 0;
  else if (entry->kind == HEDDLE_CELL_INTEGER)
    entry->unsigned_integer = strtoull(text, NULL, 10);
  if (!entry->unsigned_integer)
    return;
  entry->integer = (int64_t)entry->unsigned_integer;
  entry->real = *text == '-' ? (double)entry->integer : (double)entry->unsigned_integer;
}

static bool import_entries(const ProtobufCBinaryData *packed, heddle_cell **entries, size_t count) {
  size_t at = 0;
  for (size_t i = 0; i < count; i++) {
    if (packed->len - at < 2)
      return false;
    const char *text = (const char *)packed->data + at + 1;
    size_t room = packed->len - at - 1;
    size_t length = strnlen(text, room);
    if (length == room)
      return false;
    entry_import((Hd__CellKind)packed->data[at], text, entries[i]);
    at += length + 2;
  }
  return true;
}

heddle_status table_ask(heddle_connection *connection, Hd__Inspect *question,
                        const heddle_table **table) {
  heddle_table *result;
  const Hd__Inspected *answer;
  TRY(inspect_call(connection, question, HD__INSPECTED__BODY_TABLE, sizeof *result, &result,
                   &answer));
  const Hd__Table *given = answer->table;
  if (given->rows > given->cells.len || given->rows * given->n_columns > given->cells.len)
    return inspect_malformed(result);

  size_t count = given->rows * given->n_columns;
  heddle_cell **entries = item_pointers(result_arena(result), count, sizeof **entries);
  heddle_cell ***rows = arena_array(result_arena(result), given->rows, sizeof *rows);
  if (!entries || !rows)
    return result_abandon(result);
  if (!import_entries(&given->cells, entries, count))
    return inspect_malformed(result);
  for (size_t row = 0; row < given->rows; row++)
    rows[row] = entries + row * given->n_columns;
  *result = (heddle_table){
      .column_count = given->n_columns,
      .columns = (const char *const *)given->columns,
      .row_count = given->rows,
      .rows = (const heddle_cell *const *const *)rows,
      .total_rows = given->total_rows,
      .threads = given->threads,
      .out_of_scope = given->out_of_scope,
      .note = answer->note,
  };
  *table = result;
  return HEDDLE_OK;
}
