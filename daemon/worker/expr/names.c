#include "daemon/worker/expr/names.h"

#include "proto/base/alloc.h"
#include "proto/base/text.h"

#include <float.h>
#include <math.h>

const char *const column_names[COLUMNS] = {
    [COLUMN_THREAD] = "$thread", [COLUMN_GID] = "$gid",         [COLUMN_LID] = "$lid",
    [COLUMN_GROUP] = "$group",   [COLUMN_VECTOR] = "$vector",   [COLUMN_LANE] = "$lane",
    [COLUMN_FILE] = "$file",     [COLUMN_LINE] = "$line",       [COLUMN_FUNCTION] = "$function",
    [COLUMN_DEVICE] = "$device", [COLUMN_STOPPED] = "$stopped", [COLUMN_FLAGGED] = "$flagged",
    [COLUMN_FROZEN] = "$frozen", [COLUMN_STATE] = "$state"};

static const struct {
  const char *name;
  enum scalar scalar;
  int64_t integer;
  double real;
} constants[] = {
    {"true", BOOL, .integer = 1},
    {"false", BOOL, .integer = 0},
    {"NULL", I32, .integer = 0},
    {"CHAR_MIN", I32, .integer = INT8_MIN},
    {"CHAR_MAX", I32, .integer = INT8_MAX},
    {"UCHAR_MAX", I32, .integer = UINT8_MAX},
    {"SHRT_MIN", I32, .integer = INT16_MIN},
    {"SHRT_MAX", I32, .integer = INT16_MAX},
    {"USHRT_MAX", I32, .integer = UINT16_MAX},
    {"INT_MIN", I32, .integer = INT32_MIN},
    {"INT_MAX", I32, .integer = INT32_MAX},
    {"UINT_MAX", U32, .integer = UINT32_MAX},
    {"LONG_MIN", I64, .integer = INT64_MIN},
    {"LONG_MAX", I64, .integer = INT64_MAX},
    {"ULONG_MAX", U64, .integer = -1},
    {"NAN", F32, .real = NAN},
    {"INFINITY", F32, .real = INFINITY},
    {"HUGE_VALF", F32, .real = INFINITY},
    {"MAXFLOAT", F32, .real = FLT_MAX},
    {"FLT_MAX", F32, .real = FLT_MAX},
    {"FLT_MIN", F32, .real = FLT_MIN},
    {"FLT_EPSILON", F32, .real = FLT_EPSILON},
    {"DBL_MAX", F64, .real = DBL_MAX},
    {"DBL_MIN", F64, .real = DBL_MIN},
    {"DBL_EPSILON", F64, .real = DBL_EPSILON},
    {"M_PI_F", F32, .real = M_PI},
    {"M_E_F", F32, .real = M_E},
    {"M_PI", F64, .real = M_PI},
    {"M_E", F64, .real = M_E},
};

static _Noreturn void refuse_name(struct context *context, const struct node *node) {
  const char *name = node->text;
  for (size_t i = 0; i < STATES; i++)
    if (equal(name, state_names[i]))
      THROW(context, node->span, "unknown name '%s'; a state goes in quotes: $state == \"%s\"",
            name, name);

  const Hd__Resumable *map = context->symbols->map;
  struct guess guess = {.typed = name};
  for (const Hd__Variable **at = symbols_visible(context->symbols, context->place, context->arena);
       *at; at++)
    guess_consider(&guess, (*at)->name);
  for (size_t i = 0; i < map->n_variables; i++)
    guess_consider(&guess, map->variables[i]->name);
  struct bytes columns = {0};
  for (size_t i = 0; i < COLUMNS; i++)
    if (column_names[i]) {
      guess_consider(&guess, column_names[i] + (*name != '$'));
      text_format(&columns, " %s", column_names[i]);
    }
  for (size_t i = 0; i < COUNT(constants); i++)
    guess_consider(&guess, constants[i].name);

  const char *list = text_finish(&columns, context->arena);
  if (*name == '$' && !guess.best)
    THROW(context, node->span, "unknown column '%s'; the columns are%s", name, list);
  THROW(context, node->span, "unknown %s '%s'%s", *name == '$' ? "column" : "name", name,
        guess_advice(&guess, context->arena));
}

void name_identify(struct context *context, struct node *node) {
  node->kind = NODE_VARIABLE;
  node->candidates = symbols_named(context->symbols, node->text, context->arena);
  if (node->candidates.count)
    return;
  for (enum column_name column = 0; column < COLUMNS; column++)
    if (column_names[column] && equal(column_names[column] + (*node->text != '$'), node->text)) {
      *node = (struct node){NODE_COLUMN, node->span, column_names[column], .column = column,
                            .axis = ALL_AXES};
      return;
    }
  for (size_t i = 0; i < COUNT(constants); i++)
    if (equal(constants[i].name, node->text)) {
      enum scalar scalar = constants[i].scalar;
      node->kind = NODE_NUMBER;
      node->type = number_type(scalar, 1);
      node->value = is_real(scalar) ? datum_from_double(scalar, constants[i].real)
                                    : (datum)constants[i].integer;
      return;
    }
  refuse_name(context, node);
}

static bool is_word(const struct token *token, const char *words) {
  return token->kind == TOKEN_NAME && matches(token->text, words);
}

static void skip_qualifiers(const struct token **next) {
  while (is_word(*next, "const volatile restrict global local constant private __global __local "
                        "__constant __private"))
    ++*next;
}

/* "unsigned", "long int" and the like. */
static const struct type *read_integer_type(const struct token **next) {
  enum scalar scalar = I32;
  bool is_unsigned = false;
  for (; is_word(*next, "signed unsigned char short int long"); ++*next) {
    is_unsigned |= is_word(*next, "unsigned");
    if (is_word(*next, "char short long"))
      scalar = builtin_type((*next)->text)->scalar;
  }
  return number_type(is_unsigned ? unsigned_scalar(scalar) : scalar, 1);
}

static const struct type *declared_type(const struct symbols *symbols, const char *name) {
  for (size_t i = 0; i < symbols->map->n_types; i++)
    if (equal(symbols->types[i].name, name))
      return &symbols->types[i];
  return NULL;
}

static const struct type *read_base_type(struct context *context, const struct token **next) {
  const struct token *token = *next;
  if (token->kind != TOKEN_NAME)
    return NULL;
  if (is_word(token, "signed unsigned char short int long"))
    return read_integer_type(next);
  if (is_word(token, "struct union enum") && token[1].kind == TOKEN_NAME) {
    const char *name = must(arena_format(context->arena, "%s %s", token->text, token[1].text));
    const struct type *tagged = declared_type(context->symbols, name);
    if (!tagged)
      THROW(context, token[1].span, "the kernel uses no type '%s'", name);
    *next += 2;
    return tagged;
  }
  if (symbols_named(context->symbols, token->text, context->arena).count)
    return NULL;
  ++*next;
  const struct type *type = builtin_type(token->text);
  return type ? type : declared_type(context->symbols, token->text);
}

const struct type *name_read_type(struct context *context, const struct token **next) {
  const struct token *token = *next;
  skip_qualifiers(&token);
  const struct type *type = read_base_type(context, &token);
  if (!type)
    return NULL;
  for (skip_qualifiers(&token); token->kind == TOKEN_SIGN && equal(token->text, "*");
       skip_qualifiers(&token)) {
    type = pointer_type(context->arena, type);
    token++;
  }
  *next = token;
  return type;
}
