#include "daemon/compiler/frontend/constraints.h"

#include "proto/base/text.h"

#include <ctype.h>

/* If an output's constraint opens at this quote, the quote that closes it. Nothing else in C has a
 * parenthesis after a string. */
static const char *end_of_constraint(const char *quote) {
  if (quote[1] != '=' && quote[1] != '+')
    return NULL;
  const char *letter = quote + 2 + (quote[2] == '&');
  if (!isalpha((unsigned char)*letter) || strchr("rmg", *letter) || letter[1] != '"')
    return NULL;
  return letter[2 + strspn(letter + 2, " \t\r\n\\")] == '(' ? letter + 1 : NULL;
}

const char *widen_constraints(struct arena *arena, const char *text) {
  struct bytes widened = {0};
  const char *rest = text;
  for (const char *quote = strchr(text, '"'); quote; quote = strchr(quote + 1, '"')) {
    const char *end = end_of_constraint(quote);
    if (!end)
      continue;
    text_append(&widened, rest, (size_t)(end - rest));
    text_add(&widened, "r");
    rest = end;
  }
  if (rest == text)
    return text;
  text_add(&widened, rest);
  return text_finish(&widened, arena);
}
