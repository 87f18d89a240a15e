/* Decides, for the parser, what a name stands for. A variable of the kernel comes first, then a
 * column without its `$`, and then a constant such as INT_MAX. A name that is none of these is
 * refused with the nearest one that exists. The names of types, for casts and sizeof, are read here
 * too. */
#pragma once

#include "daemon/worker/expr/lexer.h"
#include "daemon/worker/expr/syntax.h"

/* Makes a variable, a column or a number of a node that has its text. May throw. */
void name_identify(struct context *context, struct node *node);

/* If the tokens at `*next` name a type, gives it and moves past them. Otherwise NULL. */
const struct type *name_read_type(struct context *context, const struct token **next);
