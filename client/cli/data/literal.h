/* Parses the Python literals that .npy headers and NumPy dtypes are written in: strings, whole
 * numbers, booleans, lists, tuples and dicts. Nothing is evaluated. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum literal_kind {
  LITERAL_STRING,
  LITERAL_INTEGER, /* never negative */
  LITERAL_BOOLEAN,
  LITERAL_SEQUENCE, /* a list or a tuple */
  LITERAL_DICT      /* its items are keys and values in turn */
};

struct literal {
  enum literal_kind kind;
  char *text;
  uint64_t number;
  struct literal *items;
  size_t count;
};

/* Clear `*literal` whether or not this succeeds. */
bool literal_parse(const char *text, struct literal *literal);
void literal_clear(struct literal *literal);

/* NULL if there is no such key. */
const struct literal *literal_get(const struct literal *dict, const char *key);
