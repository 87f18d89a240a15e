#include "arguments/sampler_value.h"

#include <ctype.h>
#include <string.h>

#include "proto/base/alloc.h"
#include "proto/base/text.h"
#include "support/failure.h"
#include "support/suggest.h"

enum setting { FILTER, ADDRESSING, COORDINATES, SETTING_COUNT };

static const struct word {
  const char *name;
  enum setting setting;
  int value;
} words[] = {
    {"nearest", FILTER, HEDDLE_FILTER_NEAREST},
    {"linear", FILTER, HEDDLE_FILTER_LINEAR},
    {"clamp_to_edge", ADDRESSING, HEDDLE_ADDRESS_CLAMP_TO_EDGE},
    {"edge", ADDRESSING, HEDDLE_ADDRESS_CLAMP_TO_EDGE},
    {"clamp", ADDRESSING, HEDDLE_ADDRESS_CLAMP},
    {"none", ADDRESSING, HEDDLE_ADDRESS_NONE},
    {"repeat", ADDRESSING, HEDDLE_ADDRESS_REPEAT},
    {"mirrored_repeat", ADDRESSING, HEDDLE_ADDRESS_MIRRORED_REPEAT},
    {"mirror", ADDRESSING, HEDDLE_ADDRESS_MIRRORED_REPEAT},
    {"normalized", COORDINATES, true},
    {"normalised", COORDINATES, true},
    {"unnormalized", COORDINATES, false},
    {"unnormalised", COORDINATES, false},
};

static bool show_words(void) {
  return FAILED_WITH_HINT(
      "a sampler is written like sampler:linear,clamp, with any of: nearest or "
      "linear; clamp_to_edge, clamp, repeat, mirrored_repeat or none; normalized");
}

static bool choose(char *name, const struct word *chosen[SETTING_COUNT]) {
  for (char *letter = name; *letter; letter++)
    *letter = (char)(*letter == '-' ? '_' : tolower((unsigned char)*letter));
  struct suggestion suggestion = {.typed = name};
  for (const struct word *word = words; word < words + COUNT(words); word++) {
    const struct word *earlier = chosen[word->setting];
    suggestion_offer(&suggestion, word->name);
    if (strcmp(word->name, name) != 0)
      continue;
    chosen[word->setting] = word;
    return !earlier || earlier->value == word->value ||
           REFUSE("a sampler cannot be both %s and %s", earlier->name, name);
  }
  failure_set(STATUS_BAD_INPUT, "'%.40s' is not a sampler's setting", name);
  suggestion_add_hint(&suggestion);
  return show_words();
}

bool sampler_value_parse(const char *text, heddle_sampler *sampler) {
  const char *list = strcmp(text, "sampler") == 0 ? "" : text_after(text, "sampler:");
  if (!list)
    return REFUSE("'%.60s' is not a sampler", text) || show_words();
  const struct word *chosen[SETTING_COUNT] = {NULL};
  AUTO_FREE char *names = xstrdup(list);
  char *rest = NULL;
  for (char *name = strtok_r(names, ", ", &rest); name; name = strtok_r(NULL, ", ", &rest))
    if (!choose(name, chosen))
      return false;

  *sampler = (heddle_sampler)HEDDLE_OPTIONS(heddle_sampler, .filter = HEDDLE_FILTER_NEAREST);
  if (chosen[FILTER])
    sampler->filter = (heddle_filter)chosen[FILTER]->value;
  if (chosen[ADDRESSING])
    sampler->addressing = (heddle_addressing)chosen[ADDRESSING]->value;
  bool repeats = sampler->addressing >= HEDDLE_ADDRESS_REPEAT;
  sampler->normalized = chosen[COORDINATES] ? chosen[COORDINATES]->value != 0 : repeats;
  return sampler->normalized || !repeats || REFUSE("only normalized coordinates can repeat");
}
