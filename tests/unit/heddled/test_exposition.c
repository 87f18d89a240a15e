#include "daemon/heddled/service/exposition.h"
#include "proto/base/clock.h"
#include "tests/unit/support.h"

#include <string.h>

static const char *terminated(struct bytes *text) {
  assert_true(bytes_append(text, "", 1));
  return (const char *)bytes_front(text);
}

TEST(a_label_value_stays_one_value_of_valid_text) {
  static const char *const cases[][2] = {
      {"a\"} 1\nforged{b=\"\\", "m{name=\"a\\\"} 1 forged{b=\\\"\\\\\"} 7\n"},
      {"Radeon™ é 😀", "m{name=\"Radeon™ é 😀\"} 7\n"},
      {"\x1b[0m\xc2\x9b", "m{name=\" [0m  \"} 7\n"},
      {"\xff.\xc0\x80.\xed\xa0\x80.\xe2\x84", "m{name=\"?.??.???.??\"} 7\n"},
  };
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    struct bytes text = {0};
    expose_count(&(struct exposition){&text, "m"}, LABELS("name", cases[i][0]), 7);
    assert_string_equal(terminated(&text), cases[i][1]);
    bytes_free(&text);
  }
}

TEST(buckets_are_cumulative_and_include_their_bounds) {
  struct histogram histogram = {0};
  histogram_add(&histogram, MILLISECOND);
  histogram_add(&histogram, MILLISECOND + 1);
  histogram_add(&histogram, 20000 * SECOND);
  struct bytes text = {0};
  expose_histogram(&(struct exposition){&text, "h"}, &histogram);
  const char *written = terminated(&text);
  assert_non_null(strstr(written, "h_bucket{le=\"0.0001\"} 0\nh_bucket{le=\"0.001\"} 1\n"
                                  "h_bucket{le=\"0.01\"} 2\n"));
  assert_non_null(strstr(written, "h_bucket{le=\"10000\"} 2\nh_bucket{le=\"+Inf\"} 3\n"
                                  "h_sum 20000.002000001\nh_count 3\n"));
  bytes_free(&text);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_label_value_stays_one_value_of_valid_text),
      cmocka_unit_test(buckets_are_cumulative_and_include_their_bounds),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
