#include "support/table.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "proto/base/alloc.h"
#include "support/document.h"
#include "support/escape.h"
#include "support/quantity.h"

enum { COLUMN_GAP = 2, RECORD_HEADING_WIDTH = 14 };

/* An object in a list stands for its id. */
static char *scalar_text(const json_t *value) {
  if (json_is_object(value))
    value = json_object_get(value, "id");
  if (json_is_string(value))
    return xstrdup(json_string_value(value));
  if (json_is_integer(value))
    return xformat("%" JSON_INTEGER_FORMAT, json_integer_value(value));
  if (json_is_real(value))
    return xformat("%.15g", json_real_value(value));
  if (json_is_boolean(value))
    return xstrdup(json_is_true(value) ? "yes" : "no");
  return xstrdup("");
}

static char *plain_text(const json_t *value, enum column_style style) {
  if (!json_is_array(value))
    return scalar_text(value);
  const char *separator = style == COLUMN_SIZES ? "x" : " ";
  char *text = xstrdup("");
  for (size_t i = 0; i < json_array_size(value); i++) {
    AUTO_FREE char *before = text;
    AUTO_FREE char *item = scalar_text(json_array_get(value, i));
    text = xformat("%s%s%s", before, i ? separator : "", item);
  }
  return text;
}

static char *shown_text(const struct table_column *column, const json_t *row) {
  const json_t *value = json_object_get(row, column->key);
  if (column->style == COLUMN_BYTES && json_is_integer(value))
    return bytes_format((uint64_t)json_integer_value(value));
  if (column->style == COLUMN_SECONDS && json_is_real(value))
    return seconds_format(json_real_value(value));
  AUTO_FREE char *text = plain_text(value, column->style);
  return text_escape(text, strlen(text), TEXT_LINE);
}

/* A NULL row is the headings. Padding is held back until text follows, so no line ends in it. */
static void write_text_row(FILE *stream, const struct table_column *columns, const size_t *widths,
                           const json_t *row) {
  size_t padding = 0;
  for (size_t i = 0; columns[i].key; i++) {
    if (!columns[i].heading)
      continue;
    AUTO_FREE char *text = row ? shown_text(&columns[i], row) : xstrdup(columns[i].heading);
    if (*text) {
      fprintf(stream, "%*s%s", (int)padding, "", text);
      padding = 0;
    }
    padding += widths[i] - text_width(text) + COLUMN_GAP;
  }
  fputc('\n', stream);
}

void table_write_text(FILE *stream, const struct table_column *columns, const json_t *rows) {
  size_t count = 0;
  while (columns[count].key)
    count++;
  AUTO_FREE size_t *widths = xalloc(count, sizeof *widths);
  for (size_t i = 0; i < count; i++) {
    if (!columns[i].heading)
      continue;
    widths[i] = strlen(columns[i].heading);
    for (size_t row = 0; row < json_array_size(rows); row++) {
      AUTO_FREE char *text = shown_text(&columns[i], json_array_get(rows, row));
      size_t width = text_width(text);
      widths[i] = MAX(widths[i], width);
    }
  }
  write_text_row(stream, columns, widths, NULL);
  for (size_t row = 0; row < json_array_size(rows); row++)
    write_text_row(stream, columns, widths, json_array_get(rows, row));
}

void table_write_csv(FILE *stream, const struct table_column *columns, const json_t *rows) {
  for (const struct table_column *column = columns; column->key; column++)
    fprintf(stream, "%s%c", column->key, column[1].key ? ',' : '\n');
  for (size_t row = 0; row < json_array_size(rows); row++) {
    for (const struct table_column *column = columns; column->key; column++) {
      const json_t *value = json_object_get(json_array_get(rows, row), column->key);
      AUTO_FREE char *text = plain_text(value, column->style);
      if (json_is_number(value))
        fputs(text, stream);
      else
        text_write_field(stream, text, ',');
      fputc(column[1].key ? ',' : '\n', stream);
    }
  }
}

void table_write_record(FILE *stream, const struct table_column *columns, const json_t *row) {
  for (const struct table_column *column = columns; column->key; column++) {
    AUTO_FREE char *text = shown_text(column, row);
    if (column->heading && *text)
      fprintf(stream, "%-*s%s\n", RECORD_HEADING_WIDTH, column->heading, text);
  }
}

void table_print(enum output_format format, const struct table_column *columns,
                 const json_t *document, const char *rows_key) {
  if (format == OUTPUT_JSON)
    document_print(document);
  else if (format == OUTPUT_CSV)
    table_write_csv(stdout, columns, json_object_get(document, rows_key));
  else
    table_write_text(stdout, columns, json_object_get(document, rows_key));
}
