#include "inspect/entry.h"

#include <math.h>

#include "support/document.h"
#include "support/escape.h"

bool entry_is_number(const heddle_cell *entry) {
  return entry->kind == HEDDLE_CELL_INTEGER || entry->kind == HEDDLE_CELL_REAL;
}

static bool is_bare_in_json(const heddle_cell *entry) {
  if (entry->kind != HEDDLE_CELL_INTEGER)
    return entry->kind == HEDDLE_CELL_REAL || entry->kind == HEDDLE_CELL_BOOL;
  uint64_t magnitude = entry->real < 0 ? -entry->unsigned_integer : entry->unsigned_integer;
  return magnitude <= LARGEST_JSON_INTEGER;
}

void entry_write_json(FILE *stream, const heddle_cell *entry) {
  if (entry->kind == HEDDLE_CELL_EMPTY)
    fputs("null", stream);
  else if (isnan(entry->real))
    fputs("\"NaN\"", stream);
  else if (isinf(entry->real))
    fputs(entry->real < 0 ? "\"-Infinity\"" : "\"Infinity\"", stream);
  else if (is_bare_in_json(entry))
    fputs(entry->text, stream);
  else
    document_write_text(stream, entry->text);
}

void entry_write_csv(FILE *stream, const heddle_cell *entry) {
  if (entry_is_number(entry))
    fputs(entry->text, stream);
  else
    text_write_field(stream, entry->text, ',');
}
