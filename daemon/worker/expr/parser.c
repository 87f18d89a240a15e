/* A recursive-descent parser for syntax.h, with one function for each rule of the grammar. Its
 * depth is limited, since the text comes from users. */
#include "daemon/worker/expr/syntax.h"

#include "daemon/worker/expr/names.h"
#include "daemon/worker/expr/tensors.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"

struct parser {
  struct context *context;
  const struct token *next;
  unsigned depth;
};

static const struct node *expression(struct parser *parser);
static const struct node *unary(struct parser *parser);

static bool is_sign(const struct token *token, const char *sign) {
  return token->kind == TOKEN_SIGN && equal(token->text, sign);
}

static bool accept(struct parser *parser, const char *sign) {
  bool found = is_sign(parser->next, sign);
  parser->next += found;
  return found;
}

static _Noreturn void expected(struct parser *parser, const char *what) {
  const struct token *token = parser->next;
  const char *advice = "";
  if (is_sign(token, "="))
    advice = "; to compare, write ==";
  else if (token->kind == TOKEN_NAME && matches(token->text, "and or AND OR"))
    advice = "; write && for 'and', and || for 'or'";
  else if (is_sign(token, "++") || is_sign(token, "--"))
    advice = "; an expression cannot change anything";
  else if (token->kind == TOKEN_END)
    advice = ", but the expression ends";
  THROW(parser->context, token->span, "expected %s%s", what, advice);
}

static void expect(struct parser *parser, const char *sign) {
  if (!accept(parser, sign))
    expected(parser, must(arena_format(parser->context->arena, "'%s'", sign)));
}

/* A pair of brackets takes two levels. */
static void descend(struct parser *parser) {
  if (++parser->depth > 2 * (MAX_NESTING + 1))
    THROW(parser->context, parser->next->span, "this is nested too deeply: the limit is %d",
          MAX_NESTING);
}

static struct node *new_node(struct parser *parser, enum node_kind kind, const struct token *token,
                             const struct node *const *children, size_t count) {
  struct arena *arena = parser->context->arena;
  struct node node = {kind, token->span, token->text, .count = count};
  if (count)
    node.children = must(arena_copy(arena, children, count * sizeof *children));
  return must(arena_copy(arena, &node, sizeof node));
}

#define NODE(parser, kind, token, ...)                                                             \
  new_node(parser, kind, token, (const struct node *[]){__VA_ARGS__},                              \
           COUNT(((const struct node *[]){__VA_ARGS__})))

/* arguments = "(" (expression ("," expression)*)? ")" */
static struct node *arguments(struct parser *parser, enum node_kind kind,
                              const struct token *token) {
  const struct node *children[MAX_LANES];
  size_t count = 0;
  expect(parser, "(");
  if (!is_sign(parser->next, ")")) {
    do
      children[count++] = expression(parser);
    while (count < MAX_LANES && accept(parser, ","));
  }
  expect(parser, ")");
  return new_node(parser, kind, token, children, count);
}

/* call = name arguments | "count" "(" "*" ")" */
static const struct node *call(struct parser *parser, const struct token *name) {
  if (equal(name->text, "count") && is_sign(name + 2, "*") && is_sign(name + 3, ")")) {
    parser->next += 3;
    return new_node(parser, NODE_AGGREGATE, name, NULL, 0);
  }
  struct node *node = arguments(parser, NODE_CALL, name);
  if (!matches(name->text, "count sum avg") && (!matches(name->text, "min max") || node->count > 1))
    return tensor_expand(parser->context, node);
  if (node->count > 1 || (!node->count && !equal(name->text, "count")))
    THROW(parser->context, name->span, "%s() takes one argument", name->text);
  node->kind = NODE_AGGREGATE;
  return node;
}

/* primary = "(" expression ")" | number | string | call | column ("." axis)? | name */
static const struct node *primary(struct parser *parser) {
  if (accept(parser, "(")) {
    const struct node *inner = expression(parser);
    expect(parser, ")");
    return inner;
  }
  if (parser->next->kind == TOKEN_SIGN || parser->next->kind == TOKEN_END)
    expected(parser, "a value");
  const struct token *token = parser->next++;
  if (token->kind == TOKEN_NAME && is_sign(parser->next, "("))
    return call(parser, token);

  struct node *node = new_node(parser, NODE_STRING, token, NULL, 0);
  if (token->kind == TOKEN_NUMBER) {
    node->kind = NODE_NUMBER;
    node->type = number_type(token->scalar, 1);
    node->value = token->value;
    node->is_character = token->is_character;
  } else if (token->kind == TOKEN_NAME) {
    name_identify(parser->context, node);
  }
  /* A grid has all three axes, though `$gid` has only as many lanes as it has dimensions. */
  if (node->kind == NODE_COLUMN && node->column >= COLUMN_GID && node->column <= COLUMN_GROUP &&
      is_sign(token + 1, ".") && token[2].kind == TOKEN_NAME && matches(token[2].text, "x y z")) {
    node->axis = (unsigned)(*token[2].text - 'x');
    parser->next += 2;
  }
  return node;
}

/* postfix = primary ("[" expression "]" | "." name | "->" name)* */
static const struct node *postfix(struct parser *parser, const struct node *node) {
  for (;;) {
    const struct token *token = parser->next;
    if (accept(parser, "[")) {
      const struct node *index = expression(parser);
      expect(parser, "]");
      node = NODE(parser, NODE_INDEX, token, node, index);
    } else if (accept(parser, ".") || accept(parser, "->")) {
      if (parser->next->kind != TOKEN_NAME)
        expected(parser, "a member's name");
      if (is_sign(token, "->"))
        node = NODE(parser, NODE_UNARY, (&(struct token){.span = token->span, .text = "*"}), node);
      node = NODE(parser, NODE_MEMBER, parser->next++, node);
    } else {
      return node;
    }
  }
}

/* "(" type ")", or NULL if that is not next. */
static const struct type *bracketed_type(struct parser *parser) {
  const struct token *after = parser->next + 1;
  const struct type *type =
      is_sign(parser->next, "(") ? name_read_type(parser->context, &after) : NULL;
  if (type) {
    parser->next = after;
    expect(parser, ")");
  }
  return type;
}

/* cast = "(" vector-type ")" arguments | "(" type ")" unary */
static const struct node *cast(struct parser *parser, const struct token *token,
                               const struct type *type) {
  const struct token *after = parser->next + 1;
  bool is_literal =
      type->lanes > 1 && is_sign(parser->next, "(") && !name_read_type(parser->context, &after);
  const struct node *operand = is_literal ? NULL : unary(parser);
  struct node *node =
      is_literal ? arguments(parser, NODE_CAST, token) : NODE(parser, NODE_CAST, token, operand);
  node->type = type;
  node->text = type->name;
  return postfix(parser, node);
}

/* sizeof = "sizeof" "(" type ")" | "sizeof" unary */
static const struct node *size_of(struct parser *parser) {
  const struct token *token = parser->next++;
  const struct type *type = bracketed_type(parser);
  if (!type) {
    const struct node *operand = unary(parser);
    return NODE(parser, NODE_SIZEOF, token, operand);
  }
  struct node *node = new_node(parser, NODE_NUMBER, token, NULL, 0);
  node->type = number_type(U64, 1);
  node->value = type->size;
  return node;
}

/* unary = ("+" | "-" | "!" | "~" | "*" | "&") unary | sizeof | cast | postfix */
static const struct node *unary(struct parser *parser) {
  const struct token *token = parser->next;
  const struct node *node;
  descend(parser);
  const struct type *type = bracketed_type(parser);
  if (type) {
    node = cast(parser, token, type);
  } else if (token->kind == TOKEN_SIGN && !token->text[1] && strchr("+-!~*&", *token->text)) {
    parser->next++;
    node = unary(parser);
    node = NODE(parser, NODE_UNARY, token, node);
  } else if (token->kind == TOKEN_NAME && equal(token->text, "sizeof")) {
    node = size_of(parser);
  } else {
    node = postfix(parser, primary(parser));
  }
  parser->depth--;
  return node;
}

/* Higher binds tighter; 0 for what is no binary operator. */
static unsigned precedence(const struct token *token) {
  static const char *const levels[][4] = {
      {"||"},       {"&&"},     {"|"},          {"^"}, {"&"}, {"==", "!="}, {"<", "<=", ">", ">="},
      {"<<", ">>"}, {"+", "-"}, {"*", "/", "%"}};
  for (unsigned level = 0; level < COUNT(levels); level++)
    for (size_t i = 0; i < COUNT(*levels) && levels[level][i]; i++)
      if (is_sign(token, levels[level][i]))
        return level + 1;
  return 0;
}

/* binary = unary (operator unary)*, for the operators that bind tighter than `level` */
static const struct node *binary(struct parser *parser, unsigned level) {
  const struct node *left = unary(parser);
  while (precedence(parser->next) > level) {
    const struct token *token = parser->next++;
    const struct node *right = binary(parser, precedence(token));
    left = NODE(parser, NODE_BINARY, token, left, right);
  }
  return left;
}

/* expression = binary ("?" expression ":" expression)? */
static const struct node *expression(struct parser *parser) {
  descend(parser);
  const struct node *node = binary(parser, 0);
  const struct token *token = parser->next;
  if (accept(parser, "?")) {
    const struct node *yes = expression(parser);
    expect(parser, ":");
    const struct node *no = expression(parser);
    node = NODE(parser, NODE_CHOICE, token, node, yes, no);
  }
  parser->depth--;
  return node;
}

/* assignment = unary ("=" | "+=" | ...) expression */
static const struct node *assignment(struct parser *parser) {
  const struct node *target = unary(parser);
  struct token token = *parser->next;
  size_t length = strlen(token.text);
  if (token.kind != TOKEN_SIGN || token.text[length - 1] != '=' || precedence(&token))
    expected(parser, "'=' and a value");
  parser->next++;
  const struct node *value = expression(parser);
  token.text = text_slice(parser->context->arena, token.text, length - 1);
  if (*token.text)
    value = NODE(parser, NODE_BINARY, &token, target, value);
  return NODE(parser, NODE_ASSIGN, &token, target, value);
}

/* list = item ("," item)*, where item = expression ("asc" | "desc")? */
static void items(struct parser *parser, enum grammar grammar, struct expressions *list) {
  do {
    struct span first = parser->next->span;
    if (list->count == MAX_EXPRESSIONS)
      THROW(parser->context, first, "a list can have at most %d expressions", MAX_EXPRESSIONS);
    struct expression item = {.root = grammar == ONE_ASSIGNMENT ? assignment(parser)
                                                                : expression(parser)};
    item.label = text_slice(parser->context->arena, first.text + first.start,
                            parser->next[-1].span.end - first.start);
    if (grammar == ORDER_LIST && parser->next->kind == TOKEN_NAME &&
        matches(parser->next->text, "asc desc ASC DESC"))
      item.descending = matches(parser->next++->text, "desc DESC");
    list->items[list->count++] = item;
  } while (grammar >= EXPRESSION_LIST && accept(parser, ","));
  if (parser->next->kind != TOKEN_END)
    expected(parser, "an operator");
}

enum readiness parse_list(struct context *context, const char *text, enum grammar grammar,
                          struct expressions *list) {
  if (strlen(text) > MAX_PARSED_BYTES)
    return problem_set(context->problem, HD__STATUS__LIMIT,
                       "an expression can be at most %d bytes long, and this one has %zu",
                       MAX_PARSED_BYTES, strlen(text));
  if (setjmp(context->escape))
    return FAILED;
  const struct token *tokens = tokenize(context, must(arena_string(context->arena, text)));
  items(&(struct parser){.context = context, .next = tokens}, grammar, list);
  return READY;
}

enum readiness parse_one(struct context *context, const char *text, enum grammar grammar,
                         const struct node **root) {
  struct expressions list = {0};
  AWAIT(parse_list(context, text, grammar, &list));
  *root = list.items[0].root;
  return READY;
}
