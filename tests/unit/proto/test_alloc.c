#include "proto/base/alloc.h"
#include "tests/unit/support.h"

#include <stdlib.h>

TEST(a_grown_array_keeps_its_items_and_zeroes_the_new_one) {
  enum { ITEMS = 1000 };
  AUTO_FREE size_t *items = NULL;
  for (size_t count = 0; count < ITEMS; count++) {
    items = xgrow(items, count, sizeof *items);
    assert_int_equal(items[count], 0);
    items[count] = ~count;
  }
  for (size_t i = 0; i < ITEMS; i++)
    assert_int_equal(items[i], ~i);
}

TEST(an_empty_array_is_not_a_failure) {
  AUTO_FREE void *none = xresize(xalloc(0, 0), 0, 1);
  assert_non_null(none);
}

static jmp_buf escape;

static void leave(void) {
  longjmp(escape, 1);
}

TEST(a_failed_allocation_reaches_the_handler) {
  out_of_memory_set_handler(leave);
  if (!setjmp(escape)) {
    must(NULL);
    fail();
  }
  out_of_memory_set_handler(NULL);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_grown_array_keeps_its_items_and_zeroes_the_new_one),
      cmocka_unit_test(an_empty_array_is_not_a_failure),
      cmocka_unit_test(a_failed_allocation_reaches_the_handler),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
