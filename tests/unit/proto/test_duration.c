/* Durations, against integer arithmetic. */
#include "proto/base/duration.h"
#include "tests/unit/support.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

enum { ROUNDS = 20000 };

static const struct unit {
  const char *name;
  uint64_t nanoseconds;
} units[] = {{"ns", 1},          {"us", 1000},         {"ms", 1000000},      {"s", 1000000000},
             {"m", 60000000000}, {"min", 60000000000}, {"h", 3600000000000}, {"d", 86400000000000}};

/* 0 if the text is refused. */
static uint64_t parsed(const char *text, uint64_t bare_unit) {
  uint64_t nanoseconds = 0;
  bool accepted = duration_parse(text, bare_unit, &nanoseconds);
  assert_int_equal(accepted, nanoseconds != 0);
  return nanoseconds;
}

TEST(whole_numbers_are_exact_until_they_overflow) {
  for (int round = 0; round < ROUNDS; round++) {
    const struct unit *unit = &units[random_below(COUNT(units))];
    uint64_t count = random_below(UINT64_MAX) >> random_below(64), expected;
    char text[64];
    snprintf(text, sizeof text, "%" PRIu64 "%*s%s", count, (int)random_below(3), "", unit->name);
    for (char *letter = text; *letter; letter++)
      if (random_below(2))
        *letter = (char)toupper(*letter);
    if (__builtin_mul_overflow(count, unit->nanoseconds, &expected))
      expected = 0;
    assert_int_equal(parsed(text, DURATION_NEEDS_UNIT), expected);
  }
  assert_int_equal(parsed("18446744073709551615ns", SECOND), UINT64_MAX);
  assert_int_equal(parsed("18446744073709551616ns", SECOND), 0);
}

TEST(fractions_round_to_the_nearest_nanosecond) {
  for (int round = 0; round < ROUNDS; round++) {
    const struct unit *unit = &units[random_below(COUNT(units))];
    uint64_t thousandths = random_below(100000);
    char text[64];
    snprintf(text, sizeof text, "%" PRIu64 ".%03" PRIu64 "%s", thousandths / 1000,
             thousandths % 1000, unit->name);
    assert_int_equal(parsed(text, SECOND), (thousandths * unit->nanoseconds + 500) / 1000);
  }
  assert_int_equal(parsed("2.5e-3s", SECOND), 2500000);
}

TEST(the_caller_says_what_a_bare_number_means) {
  assert_int_equal(parsed("2", SECOND), 2000000000);
  assert_int_equal(parsed("2", DURATION_NEEDS_UNIT), 0);
}

TEST(anything_else_is_refused) {
  static const char *const wrong[] = {"",      "s",   "0s",  "-1s",  "5x",    "5 ",   "5s ",
                                      "1h30m", "nan", "inf", "infs", "1e30h", "0.4ns"};
  for (size_t i = 0; i < COUNT(wrong); i++)
    assert_int_equal(parsed(wrong[i], SECOND), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(whole_numbers_are_exact_until_they_overflow),
      cmocka_unit_test(fractions_round_to_the_nearest_nanosecond),
      cmocka_unit_test(the_caller_says_what_a_bare_number_means),
      cmocka_unit_test(anything_else_is_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
