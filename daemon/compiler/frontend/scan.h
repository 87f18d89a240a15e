/* Finds a file's preprocessing directives, and splits them into tokens, without evaluating any.
 *
 * It knows comments, literals, trigraphs and line splices, so it agrees with clang on what is a
 * directive. It lists those in skipped branches too, which clang's own output never shows. */
#pragma once

#include "daemon/compiler/ir/table.h"

#include <stdbool.h>

enum token_kind { TOKEN_NAME, TOKEN_NUMBER, TOKEN_QUOTED, TOKEN_SYMBOL };

struct token {
  enum token_kind kind;
  const char *spelling; /* without trigraphs and line splices; a symbol is one character */
  size_t start, end;
};

struct directive {
  struct directive *next;
  const char *name;             /* "include", "if", ... */
  const struct token *operands; /* what follows the name */
  size_t count;
  size_t start, end; /* from its '#' up to, and not including, its last newline */
};

struct scan {
  struct directive *directives;
  const char *open_comment; /* the start of a comment that never ends, or NULL */
};

/* Lines in `text` end with '\n' alone. Names used outside directives are added to `names`. */
struct scan scan_text(struct arena *arena, const char *text, struct table *names);

/* The operand's spelling, or "" past the last one. */
const char *directive_operand(const struct directive *directive, size_t index);

/* If the operands from `index` on read __has_include("name") or __has_include(<name>), how many
 * they are; otherwise 0. */
size_t directive_has_include(const struct directive *directive, size_t index);
