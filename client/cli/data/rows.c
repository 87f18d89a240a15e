#include "data/rows.h"

#include <csv.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "support/alloc.h"
#include "support/failure.h"
#include "support/text.h"

/* How many lines of numbers decide the separator. */
enum { SAMPLED_LINES = 1000 };

struct splitter {
  struct dialect dialect;
  row_callback *callback;
  void *context;
  struct row row;
  bool in_row; /* still true at a line's end if a quoted cell goes on */
  bool failed;
};

static const char *skip_byte_order_mark(const char *text) {
  const char *rest = text_after(text, BYTE_ORDER_MARK);
  return rest ? rest : text;
}

static const char *next_line(const char *line) {
  line += strcspn(line, "\r\n");
  return line + (text_after(line, "\r\n") ? 2 : *line != '\0');
}

bool rows_starts_like_number(const char *text) {
  static const char *const prefixes[] = {" ",      "\t",     "\"", "'", "+",      "-",     ".",
                                         ",",      ";",      "(",  "$", "<",      ">",     "\u2212",
                                         "\u20ac", "\u00a3", "~",  "=", "\u2013", "\u00a0"};
  for (size_t i = 0; i < COUNT_OF(prefixes);) {
    const char *rest = text_after(text, prefixes[i]);
    text = rest ? rest : text;
    i = rest ? 0 : i + 1;
  }
  const char *wide = text_after(text, "\xef\xbc"); /* U+FF10 to U+FF19 are full-width digits */
  return isdigit((unsigned char)*text) ||
         (wide && (unsigned char)*wide >= 0x90 && (unsigned char)*wide <= 0x99);
}

static bool starts_with_value(const char *line) {
  static const char *const words[] = {"nan", "inf", "infinity", "true", "false"};
  const char *word = line + strspn(line, " \t\"+-");
  for (size_t i = 0; i < COUNT_OF(words); i++)
    if (strncasecmp(word, words[i], strlen(words[i])) == 0 &&
        !isalpha((unsigned char)word[strlen(words[i])]))
      return true;
  return rows_starts_like_number(line);
}

struct evidence {
  bool semicolon;
  bool tab;
  bool comma;
  bool loose_comma; /* not followed by a digit, so it is no decimal comma */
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
    evidence->loose_comma |= *at == ',' && !isdigit((unsigned char)at[1]);
  }
}

static char likeliest_separator(const struct evidence *evidence) {
  if (evidence->semicolon)
    return ';';
  if (evidence->tab && !evidence->loose_comma)
    return '\t';
  return evidence->comma ? ',' : ' ';
}

/* Only lines of numbers count, since titles and headings hold any punctuation. A file that has
 * none may still have a text column first, and then all its lines count. */
struct dialect rows_dialect(const char *text) {
  text = skip_byte_order_mark(text);
  const char *declaration = text + (*text == '"');
  if (strncasecmp(declaration, "sep=", strlen("sep=")) == 0) {
    char separator = declaration[strlen("sep=")];
    if (separator && strchr(",;\t| :", separator))
      return (struct dialect){separator, true};
  }
  struct evidence numbers = {0};
  struct evidence others = {0};
  size_t sampled = 0;
  for (const char *line = text; *line && sampled < SAMPLED_LINES; line = next_line(line)) {
    bool counts = starts_with_value(line);
    gather_evidence(line, counts ? &numbers : &others);
    sampled += counts;
  }
  return (struct dialect){likeliest_separator(sampled ? &numbers : &others), false};
}

static void clear_row(struct row *row) {
  while (row->count > 0)
    free(row->cells[--row->count]);
}

static void end_cell(void *bytes, size_t length, void *context) {
  struct splitter *splitter = context;
  const char *text = bytes;
  for (; length > 0 && isspace((unsigned char)*text); length--)
    text++;
  while (length > 0 && isspace((unsigned char)text[length - 1]))
    length--;
  struct row *row = &splitter->row;
  if (splitter->failed || (length == 0 && splitter->dialect.separator == ' '))
    return;
  if (row->count == MAX_ROW_CELLS) {
    failure_set(STATUS_BAD_INPUT, "line %zu has more than %d cells", row->line, MAX_ROW_CELLS);
    splitter->failed = true;
    return;
  }
  row->cells = xgrow(row->cells, row->count, sizeof *row->cells);
  row->cells[row->count++] = xstrndup(length ? text : "", length);
}

static void end_row(int terminator, void *context) {
  (void)terminator;
  struct splitter *splitter = context;
  struct row *row = &splitter->row;
  while (row->count > 0 && !*row->cells[row->count - 1])
    free(row->cells[--row->count]);
  if (row->count > 0 && !splitter->failed)
    splitter->failed = !splitter->callback(splitter->context, row);
  clear_row(row);
  splitter->in_row = false;
}

static bool split_lines(const char *text, struct csv_parser *parser, struct splitter *splitter) {
  size_t number = 1;
  for (const char *line = text, *end; *line && !splitter->failed; line = end, number++) {
    end = next_line(line);
    if (!splitter->in_row) {
      if (text_after(line, "# ") || (number == 1 && splitter->dialect.declared))
        continue;
      splitter->row.line = number;
      splitter->in_row = true;
    }
    size_t length = (size_t)(end - line);
    if (csv_parse(parser, line, length, end_cell, end_row, splitter) != length)
      return REFUSE("line %zu: %s", number, csv_strerror(csv_error(parser)));
  }
  /* Strict only now, since a title may hold a stray quote. */
  csv_set_opts(parser, CSV_STRICT | CSV_STRICT_FINI);
  if (!splitter->failed && csv_fini(parser, end_cell, end_row, splitter) != 0)
    return REFUSE("line %zu opens a quote that is never closed", splitter->row.line);
  return !splitter->failed;
}

bool rows_split(const char *text, struct dialect dialect, row_callback *callback, void *context) {
  struct splitter splitter = {.dialect = dialect, .callback = callback, .context = context};
  struct csv_parser parser;
  csv_init(&parser, CSV_REPALL_NL);
  csv_set_delim(&parser, (unsigned char)dialect.separator);
  bool split = split_lines(skip_byte_order_mark(text), &parser, &splitter);
  csv_free(&parser);
  clear_row(&splitter.row);
  free(splitter.row.cells);
  return split;
}
