#include "proto/base/alloc.h"
#include "proto/base/text.h"
#include "tests/unit/support.h"

TEST(text_is_built_in_pieces) {
  AUTO(arena_free) struct arena arena = {0};
  struct bytes text = {0};
  assert_string_equal(text_finish(&text, &arena), "");
  text_format(&text, "%d line%s", 2, text_plural(2));
  text_append(&text, ": unused", 2);
  text_add_quoted(&text, "a\"?\n");
  assert_string_equal(text_finish(&text, &arena), "2 lines: \"a\\042\\077\\012\"");
  assert_int_equal(bytes_length(&text), 0);
}

TEST(a_list_has_separators_only_between_its_items) {
  AUTO_FREE char *list = NULL;
  text_join(&list, ", ", "a");
  assert_string_equal(list, "a");
  text_join(&list, ", ", "b");
  assert_string_equal(list, "a, b");
}

TEST(prefixes_paths_and_patterns_match) {
  assert_string_equal(text_after("local:4", "local:"), "4");
  assert_null(text_after("loc", "local:"));
  assert_true(path_ends_with("/src/lib/a.cl", "../lib/a.cl"));
  assert_false(path_ends_with("/src/glib/a.cl", "lib/a.cl"));
  assert_true(matches("vload4", "min vload*"));
  assert_false(matches("minimum", "min vload*"));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(text_is_built_in_pieces),
      cmocka_unit_test(a_list_has_separators_only_between_its_items),
      cmocka_unit_test(prefixes_paths_and_patterns_match),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
