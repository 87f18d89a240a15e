#include "data/literal.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "proto/base/alloc.h"
#include "proto/base/text.h"
#include "support/failure.h"

enum { MAX_DEPTH = 64 };

static bool parse_value(const char **at, int depth, struct literal *literal);

static void skip_spaces(const char **at) {
  *at += strspn(*at, " \t\r\n");
}

static bool accept(const char **at, const char *token) {
  skip_spaces(at);
  const char *rest = text_after(*at, token);
  if (rest)
    *at = rest;
  return rest != NULL;
}

static bool unexpected(const char *at) {
  return *at ? REFUSE("unexpected text at '%.20s'", at) : REFUSE("it ends too soon");
}

/* Escapes stay as they are: no name that needs one can match a C identifier. */
static bool parse_string(const char **at, struct literal *literal) {
  const char *start = *at + 1;
  const char *end = start;
  for (; *end != **at; end++) {
    end += *end == '\\';
    if (!*end)
      return unexpected(end);
  }
  literal->kind = LITERAL_STRING;
  literal->text = xstrndup(start, (size_t)(end - start));
  *at = end + 1;
  return true;
}

static bool parse_integer(const char **at, struct literal *literal) {
  char *end = NULL;
  errno = 0;
  literal->kind = LITERAL_INTEGER;
  literal->number = strtoull(*at, &end, 10);
  if (errno)
    return REFUSE("the number at '%.20s' is too large", *at);
  *at = end + (*end == 'L'); /* Python 2 marked its long integers */
  return true;
}

static bool parse_item(const char **at, int depth, struct literal *parent) {
  parent->items = xgrow(parent->items, parent->count, sizeof *parent->items);
  return parse_value(at, depth + 1, &parent->items[parent->count++]);
}

static bool parse_items(const char **at, int depth, const char *closer, struct literal *literal) {
  literal->kind = *closer == '}' ? LITERAL_DICT : LITERAL_SEQUENCE;
  while (!accept(at, closer)) {
    if (!parse_item(at, depth, literal))
      return false;
    if (literal->kind == LITERAL_DICT) {
      if (!accept(at, ":"))
        return unexpected(*at);
      if (!parse_item(at, depth, literal))
        return false;
    }
    if (!accept(at, ",") && **at != *closer)
      return unexpected(*at);
  }
  return true;
}

static bool parse_value(const char **at, int depth, struct literal *literal) {
  if (depth > MAX_DEPTH)
    return REFUSE("it is nested more than %d deep", MAX_DEPTH);
  if (accept(at, "{"))
    return parse_items(at, depth, "}", literal);
  if (accept(at, "["))
    return parse_items(at, depth, "]", literal);
  if (accept(at, "("))
    return parse_items(at, depth, ")", literal);
  if (**at == '\'' || **at == '"')
    return parse_string(at, literal);
  if (isdigit((unsigned char)**at))
    return parse_integer(at, literal);
  literal->kind = LITERAL_BOOLEAN;
  literal->number = accept(at, "True");
  return literal->number || accept(at, "False") || unexpected(*at);
}

bool literal_parse(const char *text, struct literal *literal) {
  *literal = (struct literal){0};
  if (!parse_value(&text, 0, literal))
    return false;
  skip_spaces(&text);
  return !*text || unexpected(text);
}

void literal_clear(struct literal *literal) {
  for (size_t i = 0; i < literal->count; i++)
    literal_clear(&literal->items[i]);
  free(literal->items);
  free(literal->text);
  *literal = (struct literal){0};
}

const struct literal *literal_get(const struct literal *dict, const char *key) {
  for (size_t i = 0; dict->kind == LITERAL_DICT && i + 1 < dict->count; i += 2)
    if (dict->items[i].kind == LITERAL_STRING && strcmp(dict->items[i].text, key) == 0)
      return &dict->items[i + 1];
  return NULL;
}
