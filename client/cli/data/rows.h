/* Cuts delimited text into rows of fields. It works out the separator, takes any kind of line end,
 * and leaves quoting to libcsv. It does not interpret the fields. */
#pragma once

#include <csv.h>
#include <stdbool.h>
#include <stddef.h>

#include "data/table_options.h"

enum { MAX_ROW_FIELDS = 1 << 24 };

/* Cells are trimmed, and empty ones at the end are dropped unless they stand for NaN. */
struct row {
  char **fields;
  size_t count;
  size_t line;    /* where it starts, from 1; 0 after the last row */
  bool blank;     /* it has not even a separator or a quote */
  bool comment;   /* it starts with "# ", which is left out */
  bool quoted;    /* it starts with a quote */
  char separator; /* that it was cut at */
};

struct rows {
  const struct table_options *options;
  const char *rest;
  size_t line;
  char separator;     /* ' ' stands for any run of spaces */
  bool is_unmistaken; /* it was declared, or is a comma that could not be part of a number */
  struct csv_parser parser;
};

/* `text` ends with a NUL. The separator comes from a first line "sep=;", or from the rows. */
void rows_open(struct rows *rows, const char *text, const struct table_options *options);
void rows_close(struct rows *rows);

/* Replaces `*row`, which starts as zeros. */
bool rows_next(struct rows *rows, struct row *row);
void row_clear(struct row *row);

/* Whether a digit comes before any letter, as in "-5", "(5)" or "$5". */
bool starts_like_number(const char *text);
