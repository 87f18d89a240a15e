#include "check/kinds.h"

#include <string.h>

#include "proto/base/alloc.h"
#include "support/failure.h"

static bool add_word(const char *word, struct kind_list *list) {
  heddle_finding_kind kind = HEDDLE_FINDING_RACE;
  if (strcmp(word, "all") == 0 || strcmp(word, "*") == 0) {
    list->kinds |= HEDDLE_KINDS_ALL;
    return true;
  }
  if (strcmp(word, "default") == 0) {
    list->kinds |= HEDDLE_KINDS_DEFAULT;
    return true;
  }
  if (strcmp(word, "same-value") == 0)
    list->same_value = true;
  else if (heddle_finding_kind_parse(word, &kind) != HEDDLE_OK)
    return REFUSE("%s", heddle_error());
  list->kinds |= HEDDLE_KIND_BIT(kind);
  list->named |= HEDDLE_KIND_BIT(kind);
  return true;
}

bool kind_list_parse(const char *text, struct kind_list *list) {
  AUTO_FREE char *copy = xstrdup(text);
  for (char *rest = copy; rest;) {
    char *word = strsep(&rest, ",");
    if (!add_word(word + strspn(word, " \t"), list))
      return false;
  }
  return true;
}
