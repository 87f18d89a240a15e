#include "data/table_options.h"

#include <string.h>

#include "proto/base/alloc.h"
#include "support/failure.h"

static bool parse_word(const char *word, struct table_options *options) {
  const struct {
    const char *yes, *no;
    enum table_answer *answer;
  } questions[] = {{"heading", "no-heading", &options->heading},
                   {"index", "no-index", &options->index},
                   {"decimal-comma", "decimal-point", &options->decimal_comma},
                   {"empty-as-nan", "skip-empty", &options->gaps_are_nan}};
  for (size_t i = 0; i < COUNT(questions); i++) {
    bool yes = strcmp(word, questions[i].yes) == 0;
    if (!yes && strcmp(word, questions[i].no) != 0)
      continue;
    if (*questions[i].answer == (yes ? ANSWER_NO : ANSWER_YES))
      return REFUSE("%s and %s contradict each other", questions[i].yes, questions[i].no);
    *questions[i].answer = yes ? ANSWER_YES : ANSWER_NO;
    return true;
  }
  return REFUSE("'%.40s' is none of heading, no-heading, index, no-index, decimal-comma,\n"
                "decimal-point, empty-as-nan and skip-empty",
                word);
}

bool table_options_parse(const char *words, struct table_options *options) {
  AUTO_FREE char *copy = xstrdup(words);
  for (char *rest = copy; rest;)
    if (!parse_word(strsep(&rest, ","), options))
      return false;
  return true;
}

bool table_options_hint(const struct table_options *options, const char *condition,
                        const char *word) {
  return FAILED_WITH_HINT("if %s, add --table %s=%s", condition,
                          options->argument ? options->argument : "NAME", word);
}
