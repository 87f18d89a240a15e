#include "proto/base/real_text.h"
#include "tests/unit/support.h"

#include <math.h>
#include <stdlib.h>

static void assert_text(double value, size_t bytes, const char *expected) {
  char text[REAL_TEXT_BYTES];
  real_format(value, bytes, text);
  assert_string_equal(text, expected);
}

TEST(a_real_takes_the_fewest_digits_of_its_type) {
  assert_text((double)(_Float16)0.1, 2, "0.1");
  assert_text(0.1F, 4, "0.1");
  assert_text(0.1F, 8, "0.10000000149011612");
  assert_text(1e6, 4, "1000000");
  assert_text(1e7, 4, "1e+07");
  assert_text(-0.0, 4, "-0.0");
  assert_text(-INFINITY, 8, "-inf");
  assert_text(-NAN, 8, "nan");
}

TEST(random_reals_read_back) {
  for (int round = 0; round < 10000; round++) {
    union {
      uint64_t bits;
      float single;
      double wide;
    } value = {random_below(UINT64_MAX)};
    char text[REAL_TEXT_BYTES];
    real_format(value.single, sizeof value.single, text);
    assert_true(isnan(value.single) || strtof(text, NULL) == value.single);
    real_format(value.wide, sizeof value.wide, text);
    assert_true(isnan(value.wide) || strtod(text, NULL) == value.wide);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_real_takes_the_fewest_digits_of_its_type),
      cmocka_unit_test(random_reals_read_back),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
