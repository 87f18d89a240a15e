#include "inspect/rows.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "inspect/entry.h"
#include "job/interrupt.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"
#include "support/document.h"
#include "support/escape.h"
#include "support/failure.h"

enum { SCREEN_ROWS = 40, COLUMN_GAP = 2 };

struct shown_column {
  size_t width; /* it only grows from page to page */
  bool numeric;
  char *key; /* encoded for JSON */
};

struct printer {
  enum output_format format;
  size_t column_count;
  struct shown_column *columns;
  uint64_t printed;
};

static void printer_clear(struct printer *printer) {
  for (size_t i = 0; i < printer->column_count; i++)
    free(printer->columns[i].key);
  free(printer->columns);
}

static char *escaped(const char *text) {
  return text_escape(text, strlen(text), TEXT_LINE);
}

static void widen(struct shown_column *column, const char *text) {
  AUTO_FREE char *shown = escaped(text);
  size_t width = text_width(shown);
  column->width = MAX(column->width, width);
}

/* A NULL row is the headings. Padding is held back until text follows, so no line ends in it. */
static void write_text_row(const struct printer *printer, const heddle_table *table,
                           const heddle_cell *const *row) {
  size_t padding = 0;
  for (size_t i = 0; i < printer->column_count; i++) {
    const struct shown_column *column = &printer->columns[i];
    AUTO_FREE char *text = escaped(row ? row[i]->text : table->columns[i]);
    size_t spare = column->width - text_width(text);
    padding += column->numeric ? spare : 0;
    if (*text) {
      printf("%*s%s", (int)padding, "", text);
      padding = 0;
    }
    padding += (column->numeric ? 0 : spare) + COLUMN_GAP;
  }
  putchar('\n');
}

static void write_text(struct printer *printer, const heddle_table *table, size_t count) {
  for (size_t i = 0; i < printer->column_count; i++) {
    widen(&printer->columns[i], table->columns[i]);
    for (size_t row = 0; row < count; row++) {
      widen(&printer->columns[i], table->rows[row][i]->text);
      printer->columns[i].numeric |= entry_is_number(table->rows[row][i]);
    }
  }
  if (!printer->printed)
    write_text_row(printer, table, NULL);
  for (size_t row = 0; row < count; row++)
    write_text_row(printer, table, table->rows[row]);
}

/* A lone empty entry is quoted, since readers skip a blank line. */
static void write_csv(const struct printer *printer, const heddle_table *table, size_t count) {
  for (size_t i = 0; !printer->printed && i < printer->column_count; i++) {
    text_write_field(stdout, table->columns[i], ',');
    putchar(i + 1 < printer->column_count ? ',' : '\n');
  }
  for (size_t row = 0; row < count; row++) {
    for (size_t i = 0; i < printer->column_count; i++) {
      entry_write_csv(stdout, table->rows[row][i]);
      if (printer->column_count == 1 && !*table->rows[row][i]->text)
        fputs("\"\"", stdout);
      putchar(i + 1 < printer->column_count ? ',' : '\n');
    }
  }
}

static void open_json(struct printer *printer, const struct inspection *inspection,
                      const heddle_table *table) {
  AUTO_JSON json_t *document = inspection_document(inspection);
  json_t *names = must(json_array());
  for (size_t i = 0; i < printer->column_count; i++) {
    json_t *name = document_text(table->columns[i]);
    printer->columns[i].key = must(json_dumps(name, JSON_ENCODE_ANY | JSON_ENSURE_ASCII));
    json_array_append_new(names, name);
  }
  json_object_set_new(document, "columns", names);
  json_object_set_new(document, "total_rows", document_count(table->total_rows));
  json_object_set_new(document, "threads", document_count(table->threads));
  json_object_set_new(document, "out_of_scope", document_count(table->out_of_scope));
  document_open(document);
  fputs(", \"rows\": [", stdout);
}

static void write_json(const struct printer *printer, const heddle_table *table, size_t count) {
  for (size_t row = 0; row < count; row++) {
    fputs(printer->printed + row ? ", {" : "{", stdout);
    for (size_t i = 0; i < printer->column_count; i++) {
      printf("%s%s: ", i ? ", " : "", printer->columns[i].key);
      entry_write_json(stdout, table->rows[row][i]);
    }
    putchar('}');
  }
}

static void close_json(bool complete) {
  putchar(']');
  if (!complete) {
    fputs(", \"error\": ", stdout);
    document_write_text(stdout, failure_message());
  }
  document_close();
}

static void write_page(struct printer *printer, const struct row_source *source,
                       const heddle_table *table, uint64_t limit) {
  size_t count = MIN(table->row_count, limit - printer->printed);
  if (printer->format == OUTPUT_JSON)
    write_json(printer, table, count);
  else if (printer->format == OUTPUT_CSV)
    write_csv(printer, table, count);
  else if (source->write_text)
    source->write_text(table, count);
  else
    write_text(printer, table, count);
  printer->printed += count;
}

/* `wanted` is the rows to print, of which the first page has been. */
static bool write_later_pages(struct printer *printer, const struct inspection *inspection,
                              const struct row_source *source, const heddle_table *first,
                              heddle_page wanted) {
  while (printer->printed < wanted.count && !ferror(stdout)) {
    AUTO_RESULT const heddle_table *table = NULL;
    heddle_page page = {wanted.first + printer->printed, wanted.count - printer->printed};
    if (!interrupt_check() ||
        !library_ok(source->fetch(inspection, source->question, page, &table)))
      return false;
    if (!table->row_count || table->total_rows != first->total_rows ||
        table->column_count != first->column_count)
      return FAIL("the job changed while its rows were being read");
    write_page(printer, source, table, wanted.count);
  }
  return true;
}

static void write_notes(const heddle_table *table, uint64_t left_out, uint64_t next_row) {
  inspection_note(table->note);
  if (table->out_of_scope)
    note("a variable is out of scope in %" PRIu64 " thread%s", table->out_of_scope,
         text_plural(table->out_of_scope));
  if (left_out)
    note("%" PRIu64 " more row%s; see them with --offset %" PRIu64 ", --limit or --csv", left_out,
         text_plural(left_out), next_row);
}

bool rows_print(const struct inspection *inspection, const struct invocation *invocation,
                const struct row_source *source) {
  bool for_people = invocation->format == OUTPUT_TEXT;
  heddle_page wanted = {.count = for_people ? SCREEN_ROWS : UINT64_MAX};
  if (!option_count(invocation, OPTION_LIMIT, "--limit", &wanted.count) ||
      !option_count(invocation, OPTION_SKIP, "--offset", &wanted.first))
    return false;
  AUTO_RESULT const heddle_table *table = NULL;
  heddle_page page = {wanted.first, wanted.count == UINT64_MAX ? 0 : MAX(wanted.count, 1)};
  if (!library_ok(source->fetch(inspection, source->question, page, &table)))
    return false;
  uint64_t available = table->total_rows - MIN(wanted.first, table->total_rows);
  wanted.count = MIN(wanted.count, available);

  AUTO(printer_clear)
  struct printer printer = {invocation->format, table->column_count,
                            .columns = xalloc(table->column_count, sizeof *printer.columns)};
  if (printer.format == OUTPUT_JSON)
    open_json(&printer, inspection, table);
  write_page(&printer, source, table, wanted.count);
  bool complete = write_later_pages(&printer, inspection, source, table, wanted);
  if (printer.format == OUTPUT_JSON)
    close_json(complete);
  if (complete)
    write_notes(table, for_people ? available - wanted.count : 0, wanted.first + wanted.count);
  return complete;
}
