#include "daemon/worker/expr/lexer.h"

#include "proto/base/alloc.h"
#include "proto/base/text.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>

/* Names may be in any script, but UTF-8's spaces, quotes and dashes start with these two bytes. */
static bool is_letter(char character) {
  unsigned char byte = (unsigned char)character;
  return isalnum(byte) || byte == '_' || (byte >= 0x80 && byte != 0xc2 && byte != 0xe2);
}

static void take(struct context *context, struct token *token, enum token_kind kind,
                 size_t length) {
  token->kind = kind;
  token->span.end = token->span.start + length;
  token->text = text_slice(context->arena, token->span.text + token->span.start, length);
}

static bool read_real(struct token *token) {
  char *suffix;
  token->scalar = F64;
  token->value = datum_from_double(F64, strtod(token->text, &suffix));
  if (matches(suffix, "f F h H")) {
    token->scalar = F32;
    token->value = datum_from_double(F32, strtof(token->text, NULL));
    return true;
  }
  return !*suffix;
}

/* It has the first type that holds it, of those that its base and suffix allow. */
static bool read_integer(struct context *context, struct token *token) {
  char *suffix;
  errno = 0;
  token->value = strtoull(token->text, &suffix, 0);
  if (errno)
    THROW(context, token->span, "this number does not fit in 64 bits");
  bool is_unsigned = strpbrk(suffix, "uU"), is_long = strpbrk(suffix, "lL");
  bool may_be_unsigned = is_unsigned || token->text[0] == '0';
  if (!is_long && !is_unsigned && token->value <= INT32_MAX)
    token->scalar = I32;
  else if (!is_long && may_be_unsigned && token->value <= UINT32_MAX)
    token->scalar = U32;
  else
    token->scalar = !is_unsigned && token->value <= INT64_MAX ? I64 : U64;
  return !*suffix || matches(suffix, "u U l L ul uL Ul UL lu lU Lu LU ll LL ull ULL");
}

static void read_number(struct context *context, struct token *token, const char *at) {
  bool is_hex = strncasecmp(at, "0x", 2) == 0;
  const char *exponent = is_hex ? "pP" : "eE";
  size_t length = 1;
  while (is_letter(at[length]) || at[length] == '.' ||
         ((at[length] == '+' || at[length] == '-') && strchr(exponent, at[length - 1])))
    length++;
  take(context, token, TOKEN_NUMBER, length);
  bool real = strpbrk(token->text, is_hex ? ".pP" : ".eEfF");
  if (!(real ? read_real(token) : read_integer(context, token)))
    THROW(context, token->span, "'%s' is not a number", token->text);
}

/* `*at` is past the backslash, and moves past the escape. */
static char read_escape(const char **at) {
  static const char letters[] = "abfnrtv", meanings[] = "\a\b\f\n\r\t\v";
  bool is_hex = **at == 'x';
  char digits[4] = {0}, *end;
  strncpy(digits, *at + is_hex, is_hex ? 2 : 3);
  if (isxdigit((unsigned char)*digits)) {
    long code = strtol(digits, &end, is_hex ? 16 : 8);
    if (end > digits) {
      *at += is_hex + (end - digits);
      return (char)code;
    }
  }
  const char *letter = strchr(letters, **at);
  return *(letter ? ((*at)++, &meanings[letter - letters]) : (*at)++);
}

/* Single quotes make a character of one byte, and a string of any other length. */
static void read_quoted(struct context *context, struct token *token, const char *start) {
  char *text = must(arena_alloc(context->arena, strlen(start)));
  size_t length = 0;
  const char *at = start + 1;
  while (*at != *start) {
    if (!*at)
      THROW(context, token->span, "this quote is never closed");
    char byte = *at++;
    if (byte == '\\' && *at)
      byte = read_escape(&at);
    text[length++] = byte;
  }
  token->span.end = token->span.start + (size_t)(at + 1 - start);
  token->is_character = *start == '\'' && length == 1;
  token->kind = token->is_character ? TOKEN_NUMBER : TOKEN_STRING;
  token->text = text;
  token->scalar = I32;
  token->value = datum_wrap(I8, (uint8_t)*text);
}

static void read_sign(struct context *context, struct token *token, const char *at) {
  static const char *const long_signs[] = {
      "<<=", ">>=", "->", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||",
      "+=",  "-=",  "*=", "/=", "%=", "&=", "|=", "^=", "++", "--"};
  size_t length = strchr("+-*/%&|^~!<>=?:.,()[]", *at) ? 1 : 0;
  for (size_t i = COUNT(long_signs); i--;)
    if (starts_with(at, long_signs[i]))
      length = strlen(long_signs[i]);
  if (!length)
    THROW(context, token->span, "this character has no meaning in an expression%s",
          *at & 0x80 ? "; type quotes, spaces and signs in plain ASCII" : "");
  take(context, token, TOKEN_SIGN, length);
}

const struct token *tokenize(struct context *context, const char *text) {
  struct token *tokens = must(arena_array(context->arena, strlen(text) + 1, sizeof *tokens));
  size_t start = 0;
  for (struct token *token = tokens;; start = token->span.end, token++) {
    start += strspn(text + start, " \t\r\n\f\v");
    const char *at = text + start;
    *token = (struct token){.span = {text, start, start}, .text = ""};
    if (!*at)
      return tokens;
    if (isdigit((unsigned char)at[*at == '.'])) {
      read_number(context, token, at);
    } else if (*at == '$' || is_letter(*at)) {
      size_t length = 1;
      while (is_letter(at[length]))
        length++;
      take(context, token, TOKEN_NAME, length);
    } else if (*at == '"' || *at == '\'') {
      read_quoted(context, token, at);
    } else {
      read_sign(context, token, at);
    }
  }
}
