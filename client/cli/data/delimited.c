/* The data starts at the first row of numbers, and every later row must be like it. The row before
 * it is the heading. That one must be all words, because a row with anything like a number in it
 * may be damaged data; rows further up, such as titles and export details, may hold anything. */
#include "data/delimited.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "data/decimal_mark.h"
#include "data/rows.h"
#include "data/scalar.h"
#include "support/alloc.h"
#include "support/failure.h"

enum { MAX_PREAMBLE_ROWS = 100 };

struct reader {
  const struct element *element;
  struct dialect dialect;
  struct decimal_marks marks;

  size_t skipped_rows;
  struct row heading;
  struct row suspect; /* the first row that is partly numbers, since the heading */
  size_t *sources;    /* if the heading names the columns: for each of the element's, its cell */

  size_t first_line; /* of the data; 0 until it starts */
  size_t width;
  size_t rows;
  size_t last_line;
  size_t first_gap; /* a line without a value, in what may be a single column */
  bool rows_could_be_single_numbers;
  unsigned char *elements;
  size_t numbers;
};

static void forget_row(struct row *row) {
  for (size_t i = 0; i < row->count; i++)
    free(row->cells[i]);
  free(row->cells);
  *row = (struct row){0};
}

static void keep_row(struct row *kept, const struct row *row) {
  forget_row(kept);
  *kept = (struct row){xalloc(row->count, sizeof *row->cells), row->count, row->line};
  for (size_t i = 0; i < row->count; i++)
    kept->cells[i] = xstrdup(row->cells[i]);
}

static void reader_clear(struct reader *reader) {
  forget_row(&reader->heading);
  forget_row(&reader->suspect);
  free(reader->sources);
  free(reader->elements);
}

static bool is_number(const char *cell) {
  AUTO_FREE char *copy = xstrdup(cell);
  char *comma = strchr(copy, ',');
  if (comma)
    *comma = '.';
  return scalar_is_number(copy);
}

static bool marks_missing_value(const char *cell) {
  static const char *const markers[] = {"na",    "n/a",    "null",   "none",    "-",
                                        "?",     "#n/a",   "#ref!",  "#div/0!", "#value!",
                                        "#num!", "#name?", "#null!", "#error!"};
  for (size_t i = 0; i < COUNT_OF(markers); i++)
    if (strcasecmp(cell, markers[i]) == 0)
      return true;
  return strncmp(cell, "###", 3) == 0;
}

/* "Na" heads a column of sodium, so a marker counts only where no heading stands beside it. */
static bool resembles_data(const struct row *row) {
  bool all_missing = true;
  for (size_t i = 0; i < row->count; i++) {
    if (is_number(row->cells[i]) || rows_starts_like_number(row->cells[i]))
      return true;
    all_missing = all_missing && marks_missing_value(row->cells[i]);
  }
  return all_missing;
}

static size_t find_cell(const struct row *row, const char *name, size_t start) {
  for (size_t i = 0; i < row->count; i++)
    if (strcasecmp(row->cells[(start + i) % row->count], name) == 0)
      return (start + i) % row->count;
  return SIZE_MAX;
}

/* A member's exact spelling wins, for structs whose members differ only in case. */
static size_t find_heading(const struct row *heading, const char *name, size_t start) {
  size_t first = find_cell(heading, name, start);
  for (size_t i = 0; first != SIZE_MAX && i < heading->count; i++)
    if (strcmp(heading->cells[(first + i) % heading->count], name) == 0)
      return (first + i) % heading->count;
  return first;
}

/* NULL unless the row names every column of the element. */
static size_t *match_names(const struct row *row, const struct element *element) {
  if (element->dtype.kind == DTYPE_SCALAR || row->count < element->column_count ||
      (element_is_vector(element) && row->count != element->column_count))
    return NULL;
  size_t *sources = xalloc(element->column_count, sizeof *sources);
  for (size_t i = 0; i < element->column_count; i++) {
    sources[i] = find_heading(row, element->columns[i].name, i ? sources[i - 1] + 1 : 0);
    if (sources[i] == SIZE_MAX) {
      free(sources);
      return NULL;
    }
  }
  return sources;
}

static bool starts_data(const struct reader *reader, const struct row *row) {
  size_t count = reader->sources ? reader->element->column_count : row->count;
  for (size_t i = 0; i < count; i++) {
    size_t cell = reader->sources ? reader->sources[i] : i;
    if (cell >= row->count || !is_number(row->cells[cell]))
      return false;
  }
  return true;
}

static bool read_cell(struct reader *reader, char *cell, size_t line, heddle_scalar scalar,
                      void *target) {
  if (!*cell)
    return REFUSE("the cell is empty; write a number, or nan");
  return decimal_marks_apply(&reader->marks, cell, line) && scalar_parse(scalar, cell, target);
}

static bool store_row(struct reader *reader, struct row *row) {
  const struct element *element = reader->element;
  size_t count = reader->sources ? element->column_count : row->count;
  for (size_t i = 0; i < count; i++, reader->numbers++) {
    size_t index = reader->numbers / element->column_count;
    const struct column *column = &element->columns[reader->numbers % element->column_count];
    if (column == element->columns)
      reader->elements = xgrow(reader->elements, index, element->dtype.bytes);
    size_t cell = reader->sources ? reader->sources[i] : i;
    char absent[] = "";
    if (!read_cell(reader, cell < row->count ? row->cells[cell] : absent, row->line, column->scalar,
                   reader->elements + index * element->dtype.bytes + column->offset))
      return FAILED_IN("line %zu, column %zu", row->line, cell + 1);
  }
  reader->rows++;
  return true;
}

/* Reading it as data gives the message that names its first bad cell. */
static bool refuse_suspect(struct reader *reader) {
  if (store_row(reader, &reader->suspect))
    return REFUSE("line %zu is neither a heading nor a row of numbers", reader->suspect.line);
  return reader->heading.count
             ? false
             : FAILED_WITH_HINT("if line %zu is a title or a heading, put '# ' before it",
                                reader->suspect.line);
}

static bool skip_row(struct reader *reader, const struct row *row) {
  if (++reader->skipped_rows > MAX_PREAMBLE_ROWS)
    return reader->suspect.count ? refuse_suspect(reader)
                                 : REFUSE("line %zu: there are no numbers in the first %d rows",
                                          row->line, MAX_PREAMBLE_ROWS);
  size_t *sources = match_names(row, reader->element);
  /* Alone in its row and under a heading, "about 5" is a value sooner than a second heading. */
  bool lone_value = row->count == 1 && reader->heading.count == 1 &&
                    reader->heading.line + 1 == row->line && strpbrk(row->cells[0], "0123456789");
  if (!sources && (resembles_data(row) || lone_value)) {
    if (!reader->suspect.count)
      keep_row(&reader->suspect, row);
    return true;
  }
  /* Words under a heading that named the columns, such as their units. */
  if (reader->sources && !sources)
    return true;
  /* A row of words does not excuse a damaged row of the same table above it. */
  if (reader->suspect.count == row->count && rows_starts_like_number(reader->suspect.cells[0]) &&
      !sources)
    return refuse_suspect(reader);
  keep_row(&reader->heading, row);
  forget_row(&reader->suspect);
  free(reader->sources);
  reader->sources = sources;
  return true;
}

static bool check_struct_heading(const struct reader *reader) {
  const struct element *element = reader->element;
  const char *missing = NULL;
  bool any_named = false;
  for (size_t i = 0; i < element->column_count && !(missing && any_named); i++) {
    if (find_cell(&reader->heading, element->columns[i].name, i) != SIZE_MAX)
      any_named = true;
    else if (!missing)
      missing = element->columns[i].name;
  }
  if (any_named && missing)
    return REFUSE("line %zu has no column for member %s of %s", reader->heading.line, missing,
                  element->type_name);
  return true;
}

static bool start_data(struct reader *reader, const struct row *row) {
  const struct row *heading = &reader->heading;
  if (reader->suspect.count)
    return refuse_suspect(reader);
  reader->first_line = row->line;
  reader->width = reader->sources ? heading->count : row->count;
  reader->rows_could_be_single_numbers =
      heading->count == 1 && row->count > 1 && !reader->dialect.declared;
  if (reader->sources || heading->count == 0)
    return true;
  if (element_is_struct(reader->element) && !check_struct_heading(reader))
    return false;
  /* A title is one cell, unless spaces separate the cells. */
  if (heading->count > 1 && heading->count != row->count && reader->dialect.separator != ' ')
    return REFUSE("line %zu has %zu value%s, but the heading on line %zu names %zu columns",
                  row->line, row->count, row->count == 1 ? "" : "s", heading->line, heading->count);
  if (heading->count == row->count && !*heading->cells[0])
    return REFUSE("line %zu: the first column has no heading, so it may be row numbers\n"
                  "name it if it is data; else save without it (pandas: index=False)",
                  heading->line);
  return true;
}

/* "12,5" and "1 234" are each one number or two. */
static bool could_be_single_number(const struct row *row, char separator) {
  if ((separator != ',' && separator != ' ') || strchr(row->cells[0], '.'))
    return false;
  for (size_t i = 1; i < row->count; i++) {
    size_t digits = strspn(row->cells[i], "0123456789");
    bool is_fraction = separator == ',' && row->count == 2 && !row->cells[i][digits];
    if (digits != 3 && !is_fraction)
      return false;
  }
  return true;
}

static bool read_row(void *context, struct row *row) {
  struct reader *reader = context;
  size_t next_line = reader->last_line + 1;
  reader->last_line = row->line;
  if (!reader->first_line && !starts_data(reader, row))
    return skip_row(reader, row);
  if (!reader->first_gap && next_line > 1 && row->line > next_line)
    reader->first_gap = next_line;
  if (!reader->first_line && !start_data(reader, row))
    return false;
  if (reader->rows_could_be_single_numbers)
    reader->rows_could_be_single_numbers = could_be_single_number(row, reader->dialect.separator);
  if (!store_row(reader, row))
    return false;
  if (reader->sources ? row->count > reader->width : row->count != reader->width)
    return REFUSE("line %zu has %zu value%s, but line %zu has %zu", row->line, row->count,
                  row->count == 1 ? "" : "s",
                  reader->sources ? reader->heading.line : reader->first_line, reader->width);
  return true;
}

static bool check_complete(struct reader *reader) {
  if (!reader->first_line && reader->suspect.count)
    return refuse_suspect(reader);
  if (!reader->first_line)
    return REFUSE("%s", reader->skipped_rows ? "it has no rows of numbers" : "the file is empty");
  if (reader->rows_could_be_single_numbers)
    return REFUSE("line %zu may be one number or %zu, since line %zu names only one column\n"
                  "add a first line 'sep=%c' for %zu columns, or 'sep=;' for one",
                  reader->first_line, reader->width, reader->heading.line,
                  reader->dialect.separator, reader->width);
  return decimal_marks_finish(&reader->marks);
}

/* As numpy.loadtxt has it, a single row or column is one axis. */
static bool find_shape(const struct reader *reader, struct shape *shape) {
  if (reader->sources) {
    *shape = (struct shape){1, {reader->rows}};
    return true;
  }
  bool flat = reader->rows == 1 || reader->width == 1;
  *shape = flat ? (struct shape){1, {reader->numbers}}
                : (struct shape){2, {reader->rows, reader->width}};
  return shape_group(shape, reader->element) || FAILED_IN("line %zu", reader->first_line);
}

static void note_unused(const char *name, const struct reader *reader) {
  const struct element *element = reader->element;
  if (reader->skipped_rows > (reader->sources ? 1 : 0))
    note("%s: the data starts on line %zu; skipped %zu row%s of headings", name, reader->first_line,
         reader->skipped_rows, reader->skipped_rows == 1 ? "" : "s");
  if (reader->width == 1 && reader->first_gap)
    note("%s: skipped lines without a value, from line %zu on; write nan for a missing one", name,
         reader->first_gap);
  if (reader->sources && reader->width > element->column_count)
    note("%s: %zu of its %zu columns are not members of %s, and are unused", name,
         reader->width - element->column_count, reader->width, element->type_name);
  if (!reader->sources && reader->heading.count && element_is_struct(element))
    note("%s: the headings name no member of %s, so the columns are taken in order", name,
         element->type_name);
}

bool delimited_read(const char *name, const char *text, size_t length,
                    const struct element *element, const struct array_sink *sink) {
  if (element->untyped)
    return REFUSE("the type of the argument's elements is unknown; use a .npy or .bin file");
  if (strlen(text) != length)
    return REFUSE("it has NUL bytes, as UTF-16 and binary files do; save it as UTF-8 text");
  AUTO(reader_clear) struct reader reader = {.element = element, .dialect = rows_dialect(text)};
  struct shape shape;
  uint64_t bytes = 0;
  void *data = NULL;
  if (!rows_split(text, reader.dialect, read_row, &reader) || !check_complete(&reader) ||
      !find_shape(&reader, &shape) || !shape_bytes(&shape, element->dtype.bytes, &bytes) ||
      !sink->reserve(sink->context, &shape, bytes, &data))
    return false;
  memcpy(data, reader.elements, bytes);
  note_unused(name, &reader);
  return true;
}
