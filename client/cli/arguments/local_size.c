#include "arguments/local_size.h"

#include <inttypes.h>
#include <string.h>

#include "proto/base/alloc.h"
#include "proto/base/text.h"
#include "support/failure.h"
#include "support/quantity.h"

enum { MAX_DEPTH = 32 };

struct parser {
  const char *at;
  const uint64_t *local;
  int depth;
};

static bool parse_sum(struct parser *parser, int64_t *value);

static bool accept(struct parser *parser, const char *token) {
  parser->at += strspn(parser->at, " \t");
  const char *rest = text_after(parser->at, token);
  if (rest)
    parser->at = rest;
  return rest != NULL;
}

static bool expected(const struct parser *parser, const char *what) {
  if (*parser->at)
    return REFUSE("expected %s at '%.20s'", what, parser->at);
  return REFUSE("expected %s at the end\nput the value in single quotes, or the shell takes $local",
                what);
}

static bool too_large(void) {
  return REFUSE("the size is too large");
}

static uint64_t parse_axis(struct parser *parser) {
  static const char *const axes[] = {".x", ".y", ".z"};
  for (size_t axis = 0; axis < COUNT(axes); axis++)
    if (accept(parser, axes[axis]))
      return parser->local[axis];
  return parser->local[0] * parser->local[1] * parser->local[2];
}

static bool parse_factor(struct parser *parser, int64_t *value) {
  if (accept(parser, "(")) {
    if (++parser->depth > MAX_DEPTH)
      return REFUSE("parentheses are nested more than %d deep", MAX_DEPTH);
    if (!parse_sum(parser, value))
      return false;
    parser->depth--;
    return accept(parser, ")") || expected(parser, "')'");
  }
  uint64_t count = 0;
  if (accept(parser, "$local")) {
    count = parse_axis(parser);
  } else {
    AUTO_FREE char *digits = xstrndup(parser->at, strspn(parser->at, "0123456789"));
    if (!*digits)
      return expected(parser, "a number or $local");
    parser->at += strlen(digits);
    if (!count_parse(digits, &count))
      return false;
  }
  *value = (int64_t)count;
  return count <= INT64_MAX || too_large();
}

/* Sizes are also written as shapes, so "16x16" multiplies. */
static bool parse_product(struct parser *parser, int64_t *value) {
  if (!parse_factor(parser, value))
    return false;
  for (;;) {
    bool divides = accept(parser, "/");
    if (!divides && !accept(parser, "*") && !accept(parser, "x"))
      return true;
    int64_t right = 0;
    if (!parse_factor(parser, &right))
      return false;
    if (divides && right <= 0)
      return REFUSE("it divides by %" PRId64, right);
    if (divides)
      *value /= right;
    else if (__builtin_mul_overflow(*value, right, value))
      return too_large();
  }
}

static bool parse_sum(struct parser *parser, int64_t *value) {
  if (!parse_product(parser, value))
    return false;
  for (;;) {
    bool adds = accept(parser, "+");
    if (!adds && !accept(parser, "-"))
      return true;
    int64_t right = 0;
    if (!parse_product(parser, &right))
      return false;
    if (adds ? __builtin_add_overflow(*value, right, value)
             : __builtin_sub_overflow(*value, right, value))
      return too_large();
  }
}

bool local_size_evaluate(const char *text, const uint64_t local[3], uint64_t *elements) {
  struct parser parser = {.at = text, .local = local};
  int64_t value = 0;
  if (!parse_sum(&parser, &value))
    return false;
  if (*parser.at)
    return expected(&parser, "an operator");
  if (value <= 0)
    return REFUSE("it comes to %" PRId64 " elements, and at least one is needed", value);
  *elements = (uint64_t)value;
  return true;
}
