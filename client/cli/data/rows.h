/* Cuts delimited text into rows of cells, whatever its separator and line ends. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { MAX_ROW_CELLS = 1 << 24 };

/* Cells are trimmed, and empty ones at the end are dropped. They last until the callback returns,
 * which may change them. */
struct row {
  char **cells;
  size_t count; /* at least one */
  size_t line;  /* where it starts, from 1 */
};

struct dialect {
  char separator; /* ' ' stands for any run of spaces */
  bool declared;  /* by a first line "sep=;" */
};

typedef bool row_callback(void *context, struct row *row);

/* `text` ends with a NUL. */
struct dialect rows_dialect(const char *text);

/* Skips a byte-order mark, the "sep=" line, blank rows and lines that start with "# ". Stops when
 * the callback fails. */
bool rows_split(const char *text, struct dialect dialect, row_callback *callback, void *context);

/* Whether text starts the way that a number does, in any of the ways that people write one. */
bool rows_starts_like_number(const char *text);
