/* Tells users what is wrong with an expression. A diagnostic has the cause, the text with a caret,
 * and the names that could have been used:
 *
 *   unknown name 'smu'; did you mean 'sum'?
 *     1 + smu * 2
 *         ^~~
 *   names in scope: out, n, i, sum
 *
 * Parsing and binding allocate only in an arena. So they report a mistake with THROW, which jumps
 * straight back to their entry point, and need not check each call. */
#pragma once

#include "daemon/worker/expr/symbols.h"

#include <setjmp.h>

/* What all the expressions of one request share. */
struct context {
  const struct symbols *symbols;
  struct arena *arena;
  struct problem *problem;
  struct place place; /* whose names a diagnostic lists */
  jmp_buf escape;
};

/* Some bytes of a text that the user typed. */
struct span {
  const char *text;
  size_t start;
  size_t end;
};

/* Sets the problem: the message, the text with a caret under the span, and the names in scope. */
enum readiness diagnose(struct context *context, struct span span, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The same, and then jumps to `escape`. */
#define THROW(context, ...) (diagnose(context, __VA_ARGS__), longjmp((context)->escape, 1))

/* Finds which of some names a misspelt one was meant to be. */
struct guess {
  const char *typed;
  const char *best;
  size_t distance;
};

void guess_consider(struct guess *guess, const char *name);

/* "; did you mean 'sum'?", or "". */
const char *guess_advice(const struct guess *guess, struct arena *arena);
