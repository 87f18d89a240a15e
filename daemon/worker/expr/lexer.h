/* Splits an expression into tokens, by the rules of OpenCL C. A name may also start with `$`, and
 * single quotes around anything but one character make a string, which saves quoting in a shell. A
 * number gets its type and its value here. */
#pragma once

#include "daemon/worker/expr/diagnostic.h"

enum token_kind { TOKEN_END, TOKEN_NAME, TOKEN_NUMBER, TOKEN_STRING, TOKEN_SIGN };

struct token {
  enum token_kind kind;
  struct span span;
  const char *text; /* as typed, but for what is in quotes, which is unescaped and without them */

  /* Of a number. */
  enum scalar scalar;
  datum value;
  bool is_character;
};

/* Gives all the text's tokens, of which the last is a TOKEN_END. May throw. */
const struct token *tokenize(struct context *context, const char *text);
