#include "proto/base/edit_distance.h"
#include "tests/unit/support.h"

#include <string.h>
#include <sys/param.h>

/* The definition, with no table: try each edit on the first letters. */
static size_t naive_distance(const char *a, const char *b) {
  if (!*a || !*b)
    return strlen(a) + strlen(b);
  size_t replaced = (*a != *b) + naive_distance(a + 1, b + 1);
  size_t dropped = 1 + naive_distance(a + 1, b);
  size_t added = 1 + naive_distance(a, b + 1);
  size_t swapped = a[0] == b[1] && a[1] == b[0] ? 1 + naive_distance(a + 2, b + 2) : SIZE_MAX;
  return MIN(MIN(replaced, swapped), MIN(dropped, added));
}

TEST(random_names_agree_with_the_definition) {
  for (int round = 0; round < 2000; round++) {
    char names[2][7] = {{0}};
    for (size_t name = 0; name < COUNT(names); name++)
      for (size_t i = random_below(sizeof *names); i-- > 0;)
        names[name][i] = (char)('a' + random_below(3));
    assert_int_equal(edit_distance(names[0], names[1]), naive_distance(names[0], names[1]));
  }
}

TEST(a_swap_costs_one_and_case_costs_nothing) {
  assert_int_equal(edit_distance("kitten", "sitting"), 3);
  assert_int_equal(edit_distance("golbal", "GLOBAL"), 1);
}

TEST(a_long_name_is_close_to_nothing) {
  char name[MAX_EDITED_LENGTH + 2] = {0};
  memset(name, 'a', MAX_EDITED_LENGTH + 1);
  assert_int_equal(edit_distance(name + 1, name + 1), 0);
  assert_int_equal(edit_distance(name, name + 1), SIZE_MAX);
  assert_int_equal(edit_distance(name + 1, name), SIZE_MAX);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(random_names_agree_with_the_definition),
      cmocka_unit_test(a_swap_costs_one_and_case_costs_nothing),
      cmocka_unit_test(a_long_name_is_close_to_nothing),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
