#include "fixtures.h"
#include "prompt/words.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"
#include "support/failure.h"

static const struct option options[] = {{"where", required_argument, NULL, 0},
                                        {"thread", required_argument, NULL, 0},
                                        {"stopped", no_argument, NULL, 0},
                                        {0}};

/* `expected` is the operand and then the options, with bars between them. */
static void splits(const char *line, const char *expected) {
  AUTO(words_clear) struct words words = {0};
  AUTO_FREE char *found = NULL;
  assert_true(words_split(line, options, &words, &found));
  text_join(&found, "", "");
  for (size_t i = 0; i < words.count; i++)
    text_join(&found, "|", words.items[i]);
  assert_string_equal(found, expected);
}

static void an_expression_runs_up_to_the_next_option(void **state) {
  (void)state;
  splits("", "");
  splits("  a[i]  * 2 ", "a[i]  * 2");
  splits("-a - -b -- c", "-a - -b -- c");
  splits("x = 1 --where lid.x == 0 --json", "x = 1|--where=lid.x == 0|--json");
  splits("--wh=a > b --stopped", "|--wh=a > b|--stopped");
  splits("--thread 3 a + b", "a + b|--thread=3");
  splits("--stopped a", "a|--stopped");
}

static void only_quotes_around_the_whole_are_removed(void **state) {
  (void)state;
  splits("--where state == \"blocked\"", "|--where=state == \"blocked\"");
  splits("--where 'state == \"blocked\"'", "|--where=state == \"blocked\"");
  splits("--where \"state == \\\"blocked\\\"\"", "|--where=state == \"blocked\"");
  splits("\"a\" == \"a\"", "\"a\" == \"a\"");
  splits("file == \"a --json b\"", "file == \"a --json b\"");
  splits("c == '\"' --json", "c == '\"'|--json");
  splits("'open --json", "'open|--json");
}

static void a_missing_value_is_refused(void **state) {
  (void)state;
  AUTO(words_clear) struct words words = {0};
  char *operand = NULL;
  assert_false(words_split("--where --json", options, &words, &operand));
  assert_string_equal(failure_message(), "--where needs a value");
  failure_clear();
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(an_expression_runs_up_to_the_next_option),
      cmocka_unit_test(only_quotes_around_the_whole_are_removed),
      cmocka_unit_test(a_missing_value_is_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
