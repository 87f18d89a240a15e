#include "inspect/entry.h"

#include <math.h>

#include "support/document.h"
#include "support/escape.h"

bool cell_is_number(const heddle_cell *cell) {
  return cell->kind == HEDDLE_CELL_INTEGER || cell->kind == HEDDLE_CELL_REAL;
}

static bool is_bare_in_json(const heddle_cell *cell) {
  if (cell->kind != HEDDLE_CELL_INTEGER)
    return cell->kind == HEDDLE_CELL_REAL || cell->kind == HEDDLE_CELL_BOOL;
  uint64_t magnitude = cell->real < 0 ? -cell->unsigned_integer : cell->unsigned_integer;
  return magnitude <= LARGEST_JSON_INTEGER;
}

void cell_write_json(FILE *stream, const heddle_cell *cell) {
  if (cell->kind == HEDDLE_CELL_EMPTY)
    fputs("null", stream);
  else if (isnan(cell->real))
    fputs("\"NaN\"", stream);
  else if (isinf(cell->real))
    fputs(cell->real < 0 ? "\"-Infinity\"" : "\"Infinity\"", stream);
  else if (is_bare_in_json(cell))
    fputs(cell->text, stream);
  else
    document_write_text(stream, cell->text);
}

void cell_write_csv(FILE *stream, const heddle_cell *cell) {
  if (cell_is_number(cell))
    fputs(cell->text, stream);
  else
    text_write_field(stream, cell->text, ',');
}
