/* An expression's tokens. */
#pragma once

#include "daemon/worker/expr/diagnostic.h"

enum token_kind { TOKEN_END, TOKEN_NAME, TOKEN_NUMBER, TOKEN_STRING, TOKEN_SIGN };

struct token {
  enum token_kind kind;
  struct span span;
  const char *text; /* as typed, but for what is in quotes, which is unescaped and without them */

  /* Of a number. */
  enum scalar scalar;
  cell value;
  bool is_character;
};

/* All of them, up to a TOKEN_END. May complain. */
const struct token *tokenize(struct context *context, const char *text);
