/* The data starts at the first row that starts with a number, and every later row must be like it.
 * The rows above it are data/heading.h's, and data/ambiguity.h judges the finished table. */
#include "data/delimited.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "data/ambiguity.h"
#include "data/decimal_mark.h"
#include "data/heading.h"
#include "data/scalar.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"
#include "support/failure.h"

struct reader {
  const struct element *element;
  const struct table_options *options;
  struct rows rows;
  struct row row;
  struct heading heading;
  size_t first;      /* the first field of data in a row: 1 after an index */
  size_t first_line; /* of the data; 0 until it starts */
  size_t width;
  struct row gap; /* the first of the empty rows since the last one that had fields */
  size_t gaps;
  struct decimal_marks marks;
  struct doubts doubts;
  unsigned char *elements;
  size_t numbers;
};

static void reader_clear(struct reader *reader) {
  rows_close(&reader->rows);
  row_clear(&reader->row);
  heading_clear(&reader->heading);
  free(reader->elements);
}

static bool is_missing(const char *field) {
  static const char *const markers[] = {"", "na", "n/a", "#n/a", "<na>", "null", "none", "-", "?"};
  for (size_t i = 0; i < COUNT(markers); i++)
    if (strcasecmp(field, markers[i]) == 0)
      return true;
  return false;
}

/* A spreadsheet shows an error as "#DIV/0!", "#NAME?" or "###". */
static bool is_error(const char *field) {
  return *field == '#' && strchr("!?#", field[strlen(field) - 1]);
}

static bool is_number(const char *field) {
  return starts_like_number(field) || scalar_is_number(field);
}

static bool starts_data(const struct reader *reader, const struct row *row) {
  const struct table_options *options = reader->options;
  if (options->heading == ANSWER_NO)
    return true;
  /* pandas and R leave the field above their row names empty, and may number the columns. */
  bool heads_index = !*row->fields[0] && options->index != ANSWER_NO;
  if (row->count <= reader->first ||
      (!reader->heading.skipped_rows && (options->heading || heads_index)))
    return false;
  size_t numbers = 0;
  size_t words = 0;
  for (size_t i = reader->first; i < row->count; i++) {
    numbers += is_number(row->fields[i]);
    words += !is_number(row->fields[i]) && !is_missing(row->fields[i]) && !is_error(row->fields[i]);
  }
  return !words || (numbers && (reader->heading.sources || is_number(row->fields[reader->first])));
}

static bool read_field(struct reader *reader, char *field, heddle_scalar scalar, void *target) {
  const struct table_options *options = reader->options;
  if (!is_missing(field))
    return decimal_marks_apply(&reader->marks, options, field, reader->row.line) &&
           scalar_parse(scalar, field, target);
  if (options->gaps_are_nan == ANSWER_YES)
    return scalar_parse(scalar, "nan", target);
  return (*field ? REFUSE("'%s' is not a number", field) : REFUSE("the cell is empty")) ||
         table_options_hint(options, "such cells stand for NaN", "empty-as-nan");
}

static bool store_row(struct reader *reader, const struct row *row) {
  const struct element *element = reader->element;
  size_t count = reader->heading.sources ? element->column_count : reader->width - reader->first;
  for (size_t i = 0; i < count; i++, reader->numbers++) {
    size_t index = reader->numbers / element->column_count;
    const struct column *column = &element->columns[reader->numbers % element->column_count];
    if (column == element->columns)
      reader->elements = xgrow(reader->elements, index, element->dtype.bytes);
    size_t field = reader->heading.sources ? reader->heading.sources[i] : reader->first + i;
    if (!read_field(reader, field < row->count ? row->fields[field] : (char[]){""}, column->scalar,
                    reader->elements + index * element->dtype.bytes + column->offset))
      return FAILED_IN("line %zu, column %zu", row->line, field + 1);
  }
  return true;
}

static bool store_gaps(struct reader *reader) {
  if (reader->gaps && !reader->options->gaps_are_nan)
    return REFUSE("line %zu is empty, so it may stand for missing values", reader->gap.line) ||
           table_options_hint(reader->options, "it does", "empty-as-nan") ||
           table_options_hint(reader->options, "it is no part of the data", "skip-empty");
  for (; reader->gaps; reader->gaps--)
    if (!store_row(reader, &reader->gap))
      return false;
  return true;
}

/* A row of empty fields may stand for missing values, and so may a blank line in a single column.
 * Spreadsheets leave such rows at the end, so they count only once data follows, unless they
 * are quoted, as pandas' "" is. */
static bool read_gap(struct reader *reader, const struct row *row) {
  enum table_answer as_nan = reader->options->gaps_are_nan;
  const struct heading *heading = &reader->heading;
  size_t width = reader->first_line      ? reader->width
                 : heading->skipped_rows ? heading->row.count
                                         : 0;
  if (as_nan == ANSWER_NO || (row->blank && width != 1))
    return true;
  if (reader->gaps++ == 0)
    reader->gap = (struct row){.line = row->line, .blank = row->blank};
  return !reader->first_line || !row->quoted || store_gaps(reader);
}

static bool read_row(struct reader *reader, const struct row *row) {
  const struct table_options *options = reader->options;
  if (!reader->first_line) {
    reader->first_line = row->line;
    if (!heading_fit(&reader->heading, row, reader->element, options, &reader->width))
      return false;
    if (reader->heading.skipped_rows && reader->heading.row.count == 1 &&
        reader->width > 1 + reader->first)
      reader->gaps = 0; /* they only part a title from the data */
  }
  bool is_short = row->count < reader->width && row->separator != ' ';
  if (row->count != reader->width && !(is_short && reader->heading.sources))
    return REFUSE("line %zu has %zu value%s, but line %zu has %zu", row->line, row->count,
                  text_plural(row->count), reader->first_line, reader->width) ||
           (row->separator != ' ' && !options->gaps_are_nan &&
            table_options_hint(options, "empty cells stand for NaN", "empty-as-nan"));
  struct row data = *row;
  data.fields += reader->first;
  data.count -= reader->first;
  doubts_weigh(&reader->doubts, &data);
  return store_gaps(reader) &&
         (store_row(reader, row) ||
          (row->line == reader->first_line && !reader->heading.skipped_rows &&
           table_options_hint(options, "that row is the heading", "heading")));
}

static bool read_rows(struct reader *reader) {
  struct row *row = &reader->row;
  while (rows_next(&reader->rows, row)) {
    if (!row->line)
      return true;
    if (row->comment) {
      if (!reader->first_line && reader->options->heading != ANSWER_NO)
        heading_offer(&reader->heading, row, reader->element);
    } else if (!row->count) {
      if (!read_gap(reader, row))
        return false;
    } else if (!reader->first_line && !starts_data(reader, row)) {
      heading_offer(&reader->heading, row, reader->element);
      reader->gaps = 0;
    } else if (!read_row(reader, row)) {
      return row->separator == ',' && !reader->rows.is_unmistaken && reader->marks.mark != '.' &&
             !reader->options->decimal_comma &&
             table_options_hint(reader->options, "its commas are decimal marks", "decimal-comma");
    }
  }
  return false;
}

static bool check_not_empty(const struct reader *reader) {
  if (reader->numbers)
    return true;
  if (!reader->heading.skipped_rows && !reader->first_line)
    return REFUSE("the file is empty");
  return REFUSE("it has no rows of numbers") ||
         (reader->heading.row.count > 1 &&
          table_options_hint(reader->options, "the first column holds row names", "index"));
}

static bool check_unambiguous(const struct reader *reader, const char *name) {
  const struct row *heading = &reader->heading.row;
  bool is_prose = heading->comment && heading->separator != reader->rows.separator;
  struct table_facts facts = {reader->options,
                              &reader->rows,
                              reader->element,
                              reader->first_line,
                              reader->width - reader->first,
                              is_prose ? 0 : heading->count};
  return decimal_marks_finish(&reader->marks, reader->options, reader->rows.separator) &&
         (reader->heading.sources || doubts_settle(&reader->doubts, &facts, name));
}

/* As numpy.loadtxt has it, a single row or column is one axis. */
static bool find_shape(const struct reader *reader, struct shape *shape) {
  size_t width =
      reader->heading.sources ? reader->element->column_count : reader->width - reader->first;
  size_t rows = reader->numbers / width;
  *shape = rows == 1 || width == 1 ? (struct shape){1, {reader->numbers}}
                                   : (struct shape){2, {rows, width}};
  return shape_group(shape, reader->element) || FAILED_IN("line %zu", reader->first_line);
}

static void note_unused(const char *name, const struct reader *reader) {
  const struct element *element = reader->element;
  size_t width = reader->width - reader->first;
  if (reader->heading.skipped_rows > (reader->heading.sources || reader->options->heading ? 1 : 0))
    note("%s: the data starts on line %zu; skipped %zu row%s of headings", name, reader->first_line,
         reader->heading.skipped_rows, text_plural(reader->heading.skipped_rows));
  if (reader->gaps && !reader->gap.blank)
    note("%s: skipped the empty rows at its end, from line %zu on", name, reader->gap.line);
  if (reader->heading.sources && width > element->column_count)
    note("%s: %zu of its %zu columns are not members of %s, and are unused", name,
         width - element->column_count, width, element->type_name);
  if (!reader->heading.sources && reader->heading.row.count && element_is_struct(element))
    note("%s: the headings name no member of %s, so the columns are taken in order", name,
         element->type_name);
}

bool delimited_read(const char *name, const char *text, size_t length,
                    const struct table_options *options, const struct element *element,
                    const struct array_sink *sink) {
  if (element->untyped)
    return REFUSE("the type of the argument's elements is unknown; use a .npy or .bin file");
  if (strlen(text) != length)
    return REFUSE("it has NUL bytes, as UTF-16 and binary files do; save it as UTF-8 text");
  AUTO(reader_clear)
  struct reader reader = {element, options, .first = options->index == ANSWER_YES};
  rows_open(&reader.rows, text, options);
  struct shape shape;
  uint64_t bytes = 0;
  void *data = NULL;
  if (!read_rows(&reader) || !check_not_empty(&reader) || !check_unambiguous(&reader, name) ||
      !find_shape(&reader, &shape) || !shape_bytes(&shape, element->dtype.bytes, &bytes) ||
      !sink->reserve(sink->context, &shape, bytes, &data))
    return false;
  memcpy(data, reader.elements, bytes);
  note_unused(name, &reader);
  return true;
}
