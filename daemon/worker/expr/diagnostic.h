/* Telling users what is wrong with an expression. Parsing and binding allocate only in an arena, so
 * a complaint jumps straight out of them. */
#pragma once

#include "daemon/worker/expr/symbols.h"

#include <setjmp.h>

/* What all the expressions of one request share. */
struct context {
  const struct symbols *symbols;
  struct arena *arena;
  struct problem *problem;
  struct place place; /* whose names a complaint lists */
  jmp_buf escape;
};

/* Some bytes of a text that the user typed. */
struct span {
  const char *text;
  size_t start;
  size_t end;
};

/* Sets the problem: the message, the text with a caret under the span, and the names in scope. */
enum readiness blame(struct context *context, struct span span, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The same, and then jumps to `escape`. */
#define COMPLAIN(context, ...) (blame(context, __VA_ARGS__), longjmp((context)->escape, 1))

/* Finds which of some names a misspelt one was meant to be. */
struct guess {
  const char *typed;
  const char *best;
  size_t distance;
};

void guess_consider(struct guess *guess, const char *name);

/* "; did you mean 'sum'?", or "". */
const char *guess_advice(const struct guess *guess, struct arena *arena);
