/* Syntax trees of expressions, and the parser that makes them.
 *
 * The parser settles whether a name is a variable, a column or a constant. Which variable it is
 * depends on where a thread is, so a node lists all of that name, and the binder (bind.h) chooses
 * among them. A tree lives in the context's arena and is not changed, so it can be bound many
 * times. */
#pragma once

#include "daemon/worker/expr/diagnostic.h"

enum { MAX_PARSED_BYTES = 4096, MAX_NESTING = 64, MAX_EXPRESSIONS = 256 };

enum column_name {
  /* These differ between the threads of a group that is not active. */
  COLUMN_THREAD,
  COLUMN_GID,
  COLUMN_LID,
  COLUMN_GROUP,
  COLUMN_VECTOR,
  COLUMN_LANE,
  COLUMN_FLAT_LID,
  /* These do not, unless some are marked. */
  COLUMN_POINT,
  COLUMN_FILE,
  COLUMN_LINE,
  COLUMN_FUNCTION,
  COLUMN_DEVICE,
  COLUMN_STOPPED,
  COLUMN_FLAGGED,
  COLUMN_FROZEN,
  COLUMN_STATE,
  COLUMNS,
};

/* With the `$`; NULL for those that users cannot name. */
extern const char *const column_names[COLUMNS];

enum { ALL_AXES = 3 };

enum node_kind {
  NODE_NUMBER,
  NODE_STRING,
  NODE_VARIABLE,
  NODE_COLUMN,
  NODE_MEMBER,
  NODE_INDEX,
  NODE_UNARY,
  NODE_BINARY,
  NODE_CHOICE,
  NODE_CAST, /* with several children, a vector literal */
  NODE_SIZEOF,
  NODE_CALL,
  NODE_AGGREGATE,
  NODE_ASSIGN,
};

struct node {
  enum node_kind kind;
  struct span span; /* of the token that a diagnostic points at */
  const char *text; /* the name, the operator or the string */
  const struct node **children;
  size_t count;

  const struct type *type; /* of a number or a cast */
  datum value;
  bool is_character;
  struct candidates candidates;
  enum column_name column;
  unsigned axis;
};

struct expression {
  const struct node *root;
  char *label; /* as typed */
  bool descending;
};

struct expressions {
  struct expression items[MAX_EXPRESSIONS];
  size_t count;
};

enum grammar {
  ONE_EXPRESSION,
  ONE_ASSIGNMENT,
  EXPRESSION_LIST,
  ORDER_LIST, /* each may end with "asc" or "desc" */
};

/* Adds what `text` has to `list`. The text is copied. */
enum readiness parse_list(struct context *context, const char *text, enum grammar grammar,
                          struct expressions *list);
enum readiness parse_one(struct context *context, const char *text, enum grammar grammar,
                         const struct node **root);

/* Whether they are the same but for spaces, brackets and `$`. */
bool nodes_equal(const struct node *a, const struct node *b);

/* The first of a kind in a tree, and with that text unless it is NULL; or NULL. */
const struct node *node_find(const struct node *root, enum node_kind kind, const char *text);
