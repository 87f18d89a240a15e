/* Translation phases 1 to 3, as far as it takes to tell directives from comments and literals. */
#include "daemon/compiler/frontend/scan.h"

#include "proto/base/alloc.h"
#include "proto/base/text.h"

#include <ctype.h>

struct lexer {
  const char *text;
  size_t position;
  struct bytes spelling;
  const char *open_comment;
};

/* Reads one character, which may be a trigraph. Stays at the end of the text. */
static char read_character(const char *text, size_t *position) {
  static const char trigraphs[] = "=/'()!<>-";
  static const char meanings[] = "#\\^[]|{}~";
  const char *at = text + *position;
  const char *trigraph = at[0] == '?' && at[1] == '?' && at[2] ? strchr(trigraphs, at[2]) : NULL;
  if (trigraph) {
    *position += 3;
    return meanings[trigraph - trigraphs];
  }
  *position += *at != '\0';
  return *at;
}

/* As clang does, this accepts blanks between a backslash and its newline. */
static char read_spliced(const char *text, size_t *position) {
  for (;;) {
    char character = read_character(text, position);
    if (character != '\\')
      return character;
    size_t after_blanks = *position + strspn(text + *position, " \t\f\v");
    if (text[after_blanks] != '\n')
      return character;
    *position = after_blanks + 1;
  }
}

static char peek(const struct lexer *lexer) {
  size_t position = lexer->position;
  return read_spliced(lexer->text, &position);
}

static char advance(struct lexer *lexer) {
  return read_spliced(lexer->text, &lexer->position);
}

static bool accept(struct lexer *lexer, const char *expected) {
  size_t position = lexer->position;
  for (; *expected; expected++)
    if (read_spliced(lexer->text, &position) != *expected)
      return false;
  lexer->position = position;
  return true;
}

static char take(struct lexer *lexer) {
  char character = advance(lexer);
  text_append(&lexer->spelling, &character, 1);
  return character;
}

static bool at_line_end(const struct lexer *lexer) {
  char next = peek(lexer);
  return next == '\n' || next == '\0';
}

static void skip_block_comment(struct lexer *lexer, size_t start) {
  while (!accept(lexer, "*/"))
    if (!advance(lexer)) {
      lexer->open_comment = lexer->text + start;
      return;
    }
}

static void skip_blanks(struct lexer *lexer) {
  while (!at_line_end(lexer)) {
    size_t start = lexer->position;
    if (isspace((unsigned char)peek(lexer)))
      advance(lexer);
    else if (accept(lexer, "/*"))
      skip_block_comment(lexer, start);
    else if (accept(lexer, "//"))
      while (!at_line_end(lexer))
        advance(lexer);
    else
      return;
  }
}

static bool is_name_character(char character) {
  unsigned char byte = (unsigned char)character;
  return isalnum(byte) || byte == '_' || byte == '$' || byte >= 0x80;
}

/* A quote that is never closed, as in `#error don't`, ends with its line. */
static void take_quoted(struct lexer *lexer, char quote) {
  while (!at_line_end(lexer)) {
    char character = take(lexer);
    if (character == quote)
      return;
    if (character == '\\' && !at_line_end(lexer))
      take(lexer);
  }
}

static enum token_kind take_token(struct lexer *lexer) {
  if (accept(lexer, "%:")) {
    text_add(&lexer->spelling, "#");
    return TOKEN_SYMBOL;
  }
  char first = take(lexer);
  if (first == '"' || first == '\'') {
    take_quoted(lexer, first);
    return TOKEN_QUOTED;
  }
  if (!is_name_character(first))
    return TOKEN_SYMBOL;
  bool is_number = isdigit((unsigned char)first);
  while (is_name_character(peek(lexer)) || (is_number && peek(lexer) == '.'))
    take(lexer);
  return is_number ? TOKEN_NUMBER : TOKEN_NAME;
}

/* False at the end of the line. The spelling lasts until the next call. */
static bool next_token(struct lexer *lexer, struct token *token) {
  skip_blanks(lexer);
  if (at_line_end(lexer))
    return false;
  bytes_consume(&lexer->spelling, bytes_length(&lexer->spelling));
  token->start = lexer->position;
  token->kind = take_token(lexer);
  token->end = lexer->position;
  text_append(&lexer->spelling, "", 1);
  token->spelling = must(bytes_front(&lexer->spelling));
  return true;
}

static struct directive *read_directive(struct lexer *lexer, struct arena *arena, size_t start) {
  struct directive *directive = must(arena_alloc(arena, sizeof *directive));
  struct token token;
  directive->name = next_token(lexer, &token) ? must(arena_string(arena, token.spelling)) : "";

  struct bytes operands = {0};
  for (; next_token(lexer, &token); directive->count++) {
    token.spelling = must(arena_string(arena, token.spelling));
    must_succeed(bytes_append(&operands, &token, sizeof token));
  }
  if (directive->count)
    directive->operands = must(arena_copy(arena, bytes_front(&operands), bytes_length(&operands)));
  bytes_free(&operands);

  size_t after = lexer->position;
  bool has_newline = read_spliced(lexer->text, &after) == '\n';
  directive->start = start;
  directive->end = after - has_newline;
  return directive;
}

static void read_code_line(struct lexer *lexer, struct token token, struct table *names) {
  do {
    if (token.kind == TOKEN_NAME)
      table_at_name(names, token.spelling);
  } while (next_token(lexer, &token));
}

struct scan scan_text(struct arena *arena, const char *text, struct table *names) {
  struct lexer lexer = {.text = text};
  struct scan scan = {0};
  struct directive **last = &scan.directives;
  do {
    struct token first;
    if (!next_token(&lexer, &first))
      continue;
    if (equal(first.spelling, "#")) {
      *last = read_directive(&lexer, arena, first.start);
      last = &(*last)->next;
    } else {
      read_code_line(&lexer, first, names);
    }
  } while (advance(&lexer));
  bytes_free(&lexer.spelling);
  scan.open_comment = lexer.open_comment;
  return scan;
}

const char *directive_operand(const struct directive *directive, size_t index) {
  return index < directive->count ? directive->operands[index].spelling : "";
}

size_t directive_has_include(const struct directive *directive, size_t index) {
  if (!equal(directive_operand(directive, index), "__has_include") ||
      !equal(directive_operand(directive, index + 1), "("))
    return 0;
  size_t last = index + 2;
  char opening = *directive_operand(directive, last);
  if (opening != '"' && opening != '<')
    return 0;
  while (opening == '<' && last < directive->count &&
         !equal(directive_operand(directive, last), ">"))
    last++;
  return equal(directive_operand(directive, last + 1), ")") ? last + 2 - index : 0;
}
