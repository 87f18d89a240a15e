#include "daemon/heddled/policy/rates.h"
#include "tests/unit/support.h"

enum { ITEMS = 1000, MS = 1000000 };

static double predicted_ms(const struct rate *rate, uint64_t items, uint64_t inputs, bool loops) {
  return (double)rate_predict(rate, items, inputs, loops) / MS;
}

TEST(time_is_predicted_in_proportion_to_the_items) {
  struct rate rate = {0};
  assert_int_equal(rate_predict(&rate, ITEMS, 1, false), 0);
  rate_observe(&rate, ITEMS, 1, 10 * MS);
  assert_between(predicted_ms(&rate, 3 * ITEMS, 2, false), 29.99, 30.01);
}

TEST(extreme_times_are_still_predictions) {
  struct rate rate = {0};
  rate_observe(&rate, UINT64_C(1) << 48, 1, 0);
  assert_in_range(rate_predict(&rate, 1, 1, false), 1, 1000);
  rate_observe(&rate, 1, 2, UINT64_C(1) << 40);
  assert_in_range(rate_predict(&rate, UINT64_C(1) << 48, 2, false), UINT64_C(1) << 40, INT64_MAX);
}

TEST(a_kernel_with_loops_earns_trust_and_loses_it) {
  struct rate rate = {0};
  rate_observe(&rate, ITEMS, 1, 10 * MS);
  assert_between(predicted_ms(&rate, ITEMS, 1, true), 9.99, 10.01);
  assert_int_equal(rate_predict(&rate, ITEMS, 2, true), 0);
  for (uint64_t inputs = 2; inputs <= 4; inputs++)
    rate_observe(&rate, ITEMS, inputs, 10 * MS);
  assert_between(predicted_ms(&rate, ITEMS, 5, true), 9.99, 10.01);
  rate_observe(&rate, ITEMS, 5, 1000 * MS);
  assert_int_equal(rate_predict(&rate, ITEMS, 6, true), 0);
  assert_between(predicted_ms(&rate, ITEMS, 5, true), 999, 1001);
}

TEST(a_slow_run_counts_for_less_than_a_fast_one) {
  struct rate rate = {0};
  rate_observe(&rate, ITEMS, 1, 10 * MS);
  rate_observe(&rate, ITEMS, 1, 110 * MS);
  assert_between(predicted_ms(&rate, ITEMS, 1, true), 11, 50);
  rate_observe(&rate, ITEMS, 1, 10 * MS);
  assert_between(predicted_ms(&rate, ITEMS, 1, true), 9.99, 10.01);
  for (int run = 0; run < 20; run++)
    rate_observe(&rate, ITEMS, 1, 110 * MS);
  assert_between(predicted_ms(&rate, ITEMS, 1, true), 105, 110.01);
}

TEST(a_key_never_finds_anothers_rate) {
  for (uint64_t key = 1; key < 100000; key++) {
    assert_int_equal(rate_predict(rates_find(key), ITEMS, 1, false), 0);
    rate_observe(rates_find(key), ITEMS, 1, MS);
    assert_between(predicted_ms(rates_find(key), ITEMS, 1, false), 0.99, 1.01);
  }
}

TEST(the_hash_covers_every_bit_and_no_more) {
  enum { SIZE = 21 };
  uint8_t data[SIZE + 8] = {0};
  uint64_t plain = rates_hash(1, data, SIZE);
  assert_int_not_equal(rates_hash(2, data, SIZE), plain);
  for (size_t bit = 0; bit < 8 * sizeof data; bit++) {
    data[bit / 8] = (uint8_t)(1 << bit % 8);
    assert_int_equal(rates_hash(1, data, SIZE) != plain, bit / 8 < SIZE);
    data[bit / 8] = 0;
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(time_is_predicted_in_proportion_to_the_items),
      cmocka_unit_test(extreme_times_are_still_predictions),
      cmocka_unit_test(a_kernel_with_loops_earns_trust_and_loses_it),
      cmocka_unit_test(a_slow_run_counts_for_less_than_a_fast_one),
      cmocka_unit_test(a_key_never_finds_anothers_rate),
      cmocka_unit_test(the_hash_covers_every_bit_and_no_more),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
