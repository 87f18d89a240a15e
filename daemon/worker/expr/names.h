/* What the names in an expression stand for. */
#pragma once

#include "daemon/worker/expr/lexer.h"
#include "daemon/worker/expr/syntax.h"

/* Makes a variable, a column or a number of a node that has its text. May complain. */
void name_identify(struct context *context, struct node *node);

/* If the tokens at `*next` name a type, gives it and moves past them. Otherwise NULL. */
const struct type *name_read_type(struct context *context, const struct token **next);
