/* Shows an array of JSON objects as a table, so that --json, --csv and the terminal agree. A verb
 * lists its columns, each with the member that it shows and a style, and passes its document to
 * table_print(). */
#pragma once

#include <jansson.h>
#include <stdio.h>

enum output_format { OUTPUT_TEXT, OUTPUT_JSON, OUTPUT_CSV };

/* How people see a column's values. CSV always has the plain number. */
enum column_style { COLUMN_PLAIN, COLUMN_BYTES, COLUMN_SECONDS, COLUMN_SIZES };

struct table_column {
  const char *key;     /* in each row's object, and the CSV heading; NULL ends the list */
  const char *heading; /* for people; NULL shows the column only in CSV */
  enum column_style style;
};

void table_write_text(FILE *stream, const struct table_column *columns, const json_t *rows);
void table_write_csv(FILE *stream, const struct table_column *columns, const json_t *rows);

/* One object, a line for each column. */
void table_write_record(FILE *stream, const struct table_column *columns, const json_t *row);

/* Prints the whole document as JSON, or its member `rows_key` as a table. */
void table_print(enum output_format format, const struct table_column *columns,
                 const json_t *document, const char *rows_key);
