/* Recursive descent, led by the type:
 *
 *     value  = number | list | struct
 *     list   = "[" value { "," value } "]"      or ( ) or { }; the outermost may have none
 *     struct = "{" name ":" value { "," name ":" value } "}"      or "="; names may be quoted
 */
#include "arguments/value.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "data/scalar.h"
#include "proto/base/alloc.h"
#include "support/failure.h"
#include "support/suggest.h"

#define SPACES " \t\r\n"

/* A member that can be named, those of anonymous structs and unions included. */
struct slot {
  const heddle_member *member;
  uint64_t offset;
  bool given;
};

struct slots {
  struct slot *items;
  size_t count;
};

static bool parse_value(const char **at, const heddle_type *type, unsigned char *value);

/* Returns the character taken, or 0. */
static char accept(const char **at, const char *characters) {
  *at += strspn(*at, SPACES);
  if (!**at || !strchr(characters, **at))
    return '\0';
  return *(*at)++;
}

static bool expected(const char *what, const char *at) {
  return *at ? REFUSE("expected %s at '%.20s'", what, at) : REFUSE("expected %s at the end", what);
}

static char *take_word(const char **at) {
  accept(at, "\"'");
  size_t length = strcspn(*at, SPACES ",:=[](){}\"'");
  char *word = xstrndup(*at, length);
  *at += length;
  *at += **at == '"' || **at == '\'';
  return word;
}

static bool parse_number(const char **at, heddle_scalar scalar, unsigned char *value) {
  AUTO_FREE char *word = take_word(at);
  if (!*word)
    return expected("a number", *at);
  if (!scalar_parse(scalar, word, value))
    return false;
  if (scalar_load(scalar, value) == 0 && strtold(word, NULL) != 0)
    return REFUSE("%.40s is too small for %s: it would become 0", word,
                  scalar_traits(scalar)->name);
  return true;
}

static bool parse_item(const char **at, const heddle_type *type, uint64_t index,
                       unsigned char *value) {
  if (type->kind == HEDDLE_TYPE_VECTOR)
    return parse_number(at, type->scalar, value + index * scalar_traits(type->scalar)->bytes);
  return parse_value(at, type->element, value + index * type->element->size);
}

static bool at_closer(const char **at, char closer) {
  *at += strspn(*at, SPACES);
  return **at == closer;
}

/* Stops before `closer`, which is 0 for a list that runs to the end of the text. */
static bool parse_items(const char **at, const heddle_type *type, char closer,
                        unsigned char *value) {
  uint64_t count = 0;
  for (; !at_closer(at, closer); count++) {
    if (count == type->count)
      return REFUSE("%s takes %" PRIu64 " values, and more are given", type->name, type->count);
    if (!parse_item(at, type, count, value))
      return FAILED_IN("value %" PRIu64, count + 1);
    if (!accept(at, ",") && !at_closer(at, closer))
      return expected(closer ? "',' or a closing bracket" : "','", *at);
  }
  return count == type->count ||
         REFUSE("%s takes %" PRIu64 " values, not %" PRIu64, type->name, type->count, count);
}

static bool parse_list(const char **at, const heddle_type *type, unsigned char *value) {
  static const char openers[] = "[({";
  char opener = accept(at, openers);
  if (!opener)
    return expected("a list in brackets", *at);
  if (!parse_items(at, type, "])}"[strchr(openers, opener) - openers], value))
    return false;
  ++*at;
  return true;
}

static bool is_anonymous(const heddle_member *member) {
  return !*member->name &&
         (member->type->kind == HEDDLE_TYPE_STRUCT || member->type->kind == HEDDLE_TYPE_UNION);
}

static void collect_slots(struct slots *slots, const heddle_type *type, uint64_t offset) {
  for (uint64_t i = 0; i < type->count; i++) {
    const heddle_member *member = type->members[i];
    if (is_anonymous(member)) {
      collect_slots(slots, member->type, offset + member->offset);
    } else {
      slots->items = xgrow(slots->items, slots->count, sizeof *slots->items);
      slots->items[slots->count++] = (struct slot){member, offset + member->offset, false};
    }
  }
}

static void slots_clear(struct slots *slots) {
  free(slots->items);
}

static struct slot *find_slot(const struct slots *slots, const char *name) {
  for (size_t i = 0; i < slots->count; i++)
    if (strcmp(slots->items[i].member->name, name) == 0)
      return &slots->items[i];
  return NULL;
}

static bool is_given(const struct slots *slots, const heddle_member *member) {
  if (!is_anonymous(member))
    return find_slot(slots, member->name)->given;
  for (uint64_t i = 0; i < member->type->count; i++)
    if (is_given(slots, member->type->members[i]))
      return true;
  return false;
}

/* A struct needs all its members, and a union exactly one. */
static bool check_given(const struct slots *slots, const heddle_type *type) {
  uint64_t given = 0;
  for (uint64_t i = 0; i < type->count; i++) {
    const heddle_member *member = type->members[i];
    if (type->kind == HEDDLE_TYPE_UNION && !is_given(slots, member))
      continue;
    given++;
    if (is_anonymous(member) && !check_given(slots, member->type))
      return false;
    if (!is_given(slots, member) && member->type->size > 0)
      return REFUSE("member '%s' is missing", member->name);
  }
  return type->kind != HEDDLE_TYPE_UNION || given == 1 ||
         REFUSE("a union takes exactly one member, not %" PRIu64, given);
}

static bool list_members(const struct slots *slots, const heddle_type *type) {
  AUTO_FREE char *names = xstrdup("");
  for (size_t i = 0; i < slots->count; i++) {
    AUTO_FREE char *before = names;
    const heddle_member *member = slots->items[i].member;
    names = xformat("%s%s%s: %s", before, i ? ", " : "", member->name, member->type->name);
  }
  return FAILED_WITH_HINT("%s is {%s}", type->name, names);
}

static bool parse_member(const char **at, const heddle_type *type, const struct slots *slots,
                         unsigned char *value) {
  AUTO_FREE char *name = take_word(at);
  if (!*name)
    return expected("a member's name or '}'", *at);
  struct slot *slot = find_slot(slots, name);
  if (!slot) {
    struct suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < slots->count; i++)
      suggestion_offer(&suggestion, slots->items[i].member->name);
    failure_set(STATUS_BAD_INPUT, "there is no member '%.64s'", name);
    suggestion_add_hint(&suggestion);
    return list_members(slots, type);
  }
  if (slot->given)
    return REFUSE("member '%s' is given twice", name);
  slot->given = true;
  if (!accept(at, ":="))
    return expected("':'", *at);
  return parse_value(at, slot->member->type, value + slot->offset) ||
         FAILED_IN("member '%s'", name);
}

static bool parse_struct(const char **at, const heddle_type *type, unsigned char *value) {
  AUTO(slots_clear) struct slots slots = {0};
  collect_slots(&slots, type, 0);
  if (!accept(at, "{"))
    return expected("'{'", *at) || list_members(&slots, type);
  while (!accept(at, "}")) {
    if (!parse_member(at, type, &slots, value))
      return false;
    if (!accept(at, ",") && !at_closer(at, '}'))
      return expected("',' or '}'", *at);
  }
  return check_given(&slots, type) || list_members(&slots, type);
}

static bool parse_value(const char **at, const heddle_type *type, unsigned char *value) {
  switch (type->kind) {
  case HEDDLE_TYPE_SCALAR:
    return parse_number(at, type->scalar, value);
  case HEDDLE_TYPE_VECTOR:
  case HEDDLE_TYPE_ARRAY:
    return parse_list(at, type, value);
  case HEDDLE_TYPE_STRUCT:
  case HEDDLE_TYPE_UNION:
    return parse_struct(at, type, value);
  default:
    return REFUSE("the layout of type %s is unknown, so it cannot be given a value", type->name);
  }
}

bool value_parse(const heddle_type *type, const char *text, void *value) {
  memset(value, 0, type->size);
  const char *at = text + strspn(text, SPACES);
  if (type->kind == HEDDLE_TYPE_VECTOR && strcspn(at, "[({") > 0)
    return parse_items(&at, type, '\0', value);
  if (!parse_value(&at, type, value))
    return false;
  return at_closer(&at, '\0') || REFUSE("'%.40s' is more than one %s", text, type->name);
}
