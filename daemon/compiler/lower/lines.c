/* A line continues the one before if a parenthesis or a `?` is open, or if an operator stands on
 * either side of the break. */
#include "daemon/compiler/lower/lines.h"

#include "proto/base/alloc.h"
#include "proto/base/text.h"

#include <ctype.h>
#include <stdlib.h>

struct line {
  const char *text;
  size_t length;
  unsigned statement;
};

struct reader {
  char *file;
  unsigned number;
  unsigned statement;
  bool in_comment;
  unsigned open; /* parentheses and brackets */
  unsigned questions;
  char last, before_last; /* outside comments and directives */
};

static bool among(char character, const char *set) {
  return character && strchr(set, character);
}

static bool continues(const struct reader *reader, const char *first) {
  bool doubled = among(*first, "+-") && first[1] == *first;
  bool postfix = among(reader->last, "+-") && reader->before_last == reader->last;
  bool product = starts_with(first, "* "); /* and not a store through a pointer */
  bool after_statement = among(reader->last, ";{}:");
  return reader->open || reader->questions || (among(reader->last, ",=+-*/%&|^<>.") && !postfix) ||
         (!after_statement && !doubled && (product || among(*first, ",=+-/%&|^<>.?")));
}

static void take_symbol(struct reader *reader, char symbol) {
  if (among(symbol, "{}"))
    reader->open = reader->questions = 0;
  reader->open += among(symbol, "([");
  reader->open -= reader->open && among(symbol, ")]");
  reader->questions += symbol == '?';
  reader->questions -= reader->questions && symbol == ':';
  reader->before_last = reader->last;
  reader->last = symbol;
}

static const char *closing_quote(const char *at, const char *end) {
  char quote = *at++;
  for (; at < end && *at != quote; at++)
    at += *at == '\\';
  return at;
}

static void read_line(struct reader *reader, const char *at, const char *end, bool directive) {
  for (bool first = true; at < end; at++) {
    if (starts_with(at, reader->in_comment ? "*/" : "/*")) {
      reader->in_comment = !reader->in_comment;
      at++;
    } else if (!reader->in_comment && !isspace((unsigned char)*at)) {
      if (starts_with(at, "//"))
        return;
      if (!directive && first && !continues(reader, at))
        reader->statement = reader->number;
      if (!directive)
        take_symbol(reader, *at);
      first = false;
      if (among(*at, "\"'"))
        at = closing_quote(at, end);
    }
  }
}

/* `at` follows "#line". Sets the number of the directive's own line. */
static void follow_mark(struct reader *reader, const char *at, const char *end) {
  char *rest;
  reader->number = (unsigned)strtoul(at, &rest, 10) - 1;
  reader->statement = reader->number + 1;
  at = memchr(rest, '"', rest < end ? (size_t)(end - rest) : 0);
  if (!at)
    return;
  char *name = reader->file = xresize(reader->file, (size_t)(end - at), 1);
  for (at++; at < end && *at != '"'; at++) {
    if (*at == '\\' && strspn(at + 1, "01234567") >= 3) {
      *name++ = (char)((at[1] - '0') << 6 | (at[2] - '0') << 3 | (at[3] - '0'));
      at += 3;
    } else {
      *name++ = *at;
    }
  }
  *name = '\0';
}

static char *key_of(const char *file, size_t length, unsigned number) {
  return xformat("%u %.*s", number, (int)length, file);
}

struct table lines_index(const char *text) {
  struct table lines = {.record_size = sizeof(struct line)};
  struct reader reader = {.file = xstrdup(""), .number = 1};
  bool directive = false;
  for (const char *end; *text; text = end + (*end != '\0'), reader.number++) {
    end = strchrnul(text, '\n');
    const char *first = text + strspn(text, " \t");
    directive |= *first == '#' && !reader.in_comment;
    read_line(&reader, text, end, directive);
    if (directive && starts_with(first, "#line ")) {
      follow_mark(&reader, first + strlen("#line"), end);
    } else {
      AUTO_FREE char *key = key_of(reader.file, strlen(reader.file), reader.number);
      *(struct line *)table_at_name(&lines, key) =
          (struct line){text, (size_t)(end - text), reader.statement};
    }
    directive &= end > text && end[-1] == '\\';
  }
  free(reader.file);
  return lines;
}

const char *lines_text(const struct table *lines, const char *file, unsigned number) {
  AUTO_FREE char *key = key_of(file, strlen(file), number);
  const struct line *line = table_find_name(lines, key);
  return line ? line->text : "";
}

static const struct line *line_of(const struct table *lines, LLVMValueRef instruction) {
  unsigned number = LLVMGetDebugLocLine(instruction);
  if (!number)
    return NULL;
  unsigned length = 0;
  const char *file = LLVMGetDebugLocFilename(instruction, &length);
  AUTO_FREE char *key = key_of(file, length, number);
  return table_find_name(lines, key);
}

unsigned lines_statement(const struct table *lines, LLVMValueRef instruction) {
  const struct line *line = line_of(lines, instruction);
  return line && line->statement ? line->statement : LLVMGetDebugLocLine(instruction);
}

bool lines_jump(const struct table *lines, LLVMValueRef instruction) {
  const struct line *line = line_of(lines, instruction);
  unsigned column = LLVMGetDebugLocColumn(instruction);
  if (!line || !column || column > line->length)
    return false;
  const char *word = line->text + column - 1;
  size_t length = 0;
  while (isalnum((unsigned char)word[length]) || word[length] == '_')
    length++;
  AUTO_FREE char *keyword = xformat("%.*s", (int)length, word);
  return matches(keyword, "break continue goto return");
}
