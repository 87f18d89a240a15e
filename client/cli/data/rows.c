#include "data/rows.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "proto/base/alloc.h"
#include "proto/base/text.h"
#include "support/escape.h"
#include "support/failure.h"

/* How many lines of numbers decide the separator. */
enum { SAMPLED_LINES = 1000 };

static const char *next_line(const char *line) {
  line += strcspn(line, "\r\n");
  return line + (text_after(line, "\r\n") ? 2 : *line != '\0');
}

bool starts_like_number(const char *text) {
  text += strspn(text, " \t\"'+-.,;($<>~=\u2212\u2013\u20ac\u00a3\u00a0");
  const char *wide = text_after(text, "\xef\xbc"); /* U+FF10 to U+FF19 are full-width digits */
  return isdigit((unsigned char)*text) ||
         (wide && (unsigned char)*wide >= 0x90 && (unsigned char)*wide <= 0x99);
}

struct evidence {
  bool semicolon, tab, comma;
  bool loose_comma; /* not between two digits, so it is no part of a number */
};

static void gather_evidence(const char *line, struct evidence *evidence) {
  bool quoted = false;
  for (const char *at = line + strspn(line, " \t"); *at && *at != '\r' && *at != '\n'; at++) {
    quoted ^= *at == '"';
    if (quoted)
      continue;
    evidence->semicolon |= *at == ';';
    evidence->tab |= *at == '\t';
    evidence->comma |= *at == ',';
    evidence->loose_comma |= *at == ',' && !(at > line && isdigit((unsigned char)at[-1]) &&
                                             isdigit((unsigned char)at[1]));
  }
}

/* Only lines that start with a number count, since titles and headings hold any punctuation. A file
 * that has none may have a column of text or of nan first, and then all but its comments count. */
static void find_separator(struct rows *rows) {
  bool has_decimal_commas = rows->options->decimal_comma == ANSWER_YES;
  struct evidence numbers = {0};
  struct evidence others = {0};
  size_t sampled = 0;
  for (const char *line = rows->rest; *line && sampled < SAMPLED_LINES; line = next_line(line)) {
    bool counts = starts_like_number(line) || strncasecmp(line, "nan,", strlen("nan,")) == 0;
    if (*line != '#')
      gather_evidence(line, counts ? &numbers : &others);
    sampled += counts;
  }
  const struct evidence *seen = sampled ? &numbers : &others;
  if (seen->semicolon)
    rows->separator = ';';
  else if (seen->loose_comma || (seen->comma && !seen->tab && !has_decimal_commas))
    rows->separator = ',';
  else
    rows->separator = seen->tab ? '\t' : ' ';
  rows->is_unmistaken = seen->loose_comma;
}

void rows_open(struct rows *rows, const char *text, const struct table_options *options) {
  const char *after_mark = text_after(text, BYTE_ORDER_MARK);
  *rows = (struct rows){options, .rest = after_mark ? after_mark : text};
  const char *first = rows->rest + (*rows->rest == '"');
  if (strncasecmp(first, "sep=", 4) == 0 && first[4] && strchr(",;\t| :", first[4]))
    *rows = (struct rows){options, next_line(first), 1, first[4], .is_unmistaken = true};
  else
    find_separator(rows);
  csv_init(&rows->parser, CSV_REPALL_NL);
  csv_set_delim(&rows->parser, (unsigned char)rows->separator);
}

void rows_close(struct rows *rows) {
  csv_free(&rows->parser);
}

void row_clear(struct row *row) {
  for (size_t i = 0; i < row->count; i++)
    free(row->fields[i]);
  free(row->fields);
  *row = (struct row){0};
}

struct cutter {
  struct row *row;
  bool drops_empty_fields;
  bool ended; /* still false at a line's end if a quoted field goes on */
};

static void add_field(void *bytes, size_t length, void *context) {
  const struct cutter *cutter = context;
  struct row *row = cutter->row;
  const char *text = bytes;
  for (; length > 0 && isspace((unsigned char)*text); length--)
    text++;
  while (length > 0 && isspace((unsigned char)text[length - 1]))
    length--;
  if (row->count > MAX_ROW_FIELDS || (length == 0 && cutter->drops_empty_fields))
    return;
  row->fields = xgrow(row->fields, row->count, sizeof *row->fields);
  row->fields[row->count++] = xstrndup(length ? text : "", length);
}

static void end_row(int terminator, void *context) {
  (void)terminator;
  ((struct cutter *)context)->ended = true;
}

/* numpy.savetxt writes its heading as it was given, so that may have another separator. A label,
 * as in "# columns: x y", is left out. */
static void cut_comment(const char *text, struct cutter *cutter) {
  AUTO_FREE char *copy = xstrndup(text, strcspn(text, "\r\n"));
  const char *mark = strpbrk(copy, ",;\t|");
  const char separators[] = {(mark ? mark : " ")[0], '\0'};
  cutter->row->separator = *separators;
  cutter->drops_empty_fields = cutter->ended = true;
  for (char *rest = strchr(copy, ':') ? strchr(copy, ':') + 1 : copy; rest;) {
    char *field = strsep(&rest, separators);
    add_field(field, strlen(field), cutter);
  }
}

bool rows_next(struct rows *rows, struct row *row) {
  row_clear(row);
  if (!*rows->rest)
    return true;
  *row = (struct row){.line = rows->line + 1,
                      .comment = *rows->rest == '#' && strchr(" \r\n", rows->rest[1]),
                      .quoted = *rows->rest == '"',
                      .separator = rows->separator};
  struct cutter cutter = {row, .drops_empty_fields = rows->separator == ' '};
  for (; !cutter.ended; rows->rest = next_line(rows->rest), rows->line++) {
    size_t length = strcspn(rows->rest, "\r\n");
    if (!*rows->rest)
      return REFUSE("line %zu opens a quote that is never closed", row->line);
    if (row->comment)
      cut_comment(rows->rest + 1, &cutter);
    else if (csv_parse(&rows->parser, rows->rest, length, add_field, end_row, &cutter) != length ||
             csv_parse(&rows->parser, "\n", 1, add_field, end_row, &cutter) != 1)
      return REFUSE("line %zu: %s", row->line, csv_strerror(csv_error(&rows->parser)));
  }
  row->blank = row->count == 0 && !row->quoted;
  while (rows->options->gaps_are_nan != ANSWER_YES && row->count > 0 &&
         !*row->fields[row->count - 1])
    free(row->fields[--row->count]);
  return row->count <= MAX_ROW_FIELDS ||
         REFUSE("line %zu has more than %d cells", row->line, MAX_ROW_FIELDS);
}
