#include "daemon/heddled/policy/policy.h"
#include "tests/unit/support.h"

enum { US = 1000, MS = 1000000 };

TEST(independent_jobs_fill_idle_devices_evenly) {
  enum { JOBS_EACH = 3, JOB_NS = 50 * MS };
  struct candidate candidates[64] = {0};
  for (size_t job = 0; job < JOBS_EACH * COUNT(candidates); job++) {
    struct candidate *candidate = &candidates[policy_place(candidates, COUNT(candidates))];
    candidate->placed_ns += JOB_NS;
    candidate->has_worker = true;
  }
  for (size_t i = 0; i < COUNT(candidates); i++)
    assert_int_equal(candidates[i].placed_ns, JOBS_EACH * JOB_NS);
}

TEST(a_job_stays_with_its_data_unless_the_wait_is_longer) {
  struct candidate candidates[] = {{0, 1 << 30, true}, {10 * MS, 0, true}};
  assert_int_equal(policy_place(candidates, COUNT(candidates)), 1);
  candidates[0].distance_bytes = 1 << 10;
  assert_int_equal(policy_place(candidates, COUNT(candidates)), 0);
}

TEST(a_little_queued_work_is_not_worth_a_new_worker) {
  struct candidate candidates[] = {{0, 0, false}, {20 * US, 0, true}};
  assert_int_equal(policy_place(candidates, COUNT(candidates)), 1);
  candidates[1].placed_ns = 100 * MS;
  assert_int_equal(policy_place(candidates, COUNT(candidates)), 0);
}

TEST(a_job_spreads_only_if_that_shortens_it) {
  assert_true(policy_spread_pays(100 * MS, 2, 10 * MS));
  assert_false(policy_spread_pays(100 * US, 64, 0));
  for (int round = 0; round < 10000; round++) {
    uint64_t alone_ns = random_below(100 * MS);
    uint64_t setup_ns = random_below(100 * MS);
    size_t devices = 1 + random_below(8);
    if (policy_spread_pays(alone_ns, devices, setup_ns))
      assert_true(alone_ns / devices + setup_ns < alone_ns);
  }
}

TEST(only_long_runs_pay_for_another_build) {
  assert_false(policy_variant_pays(100 * MS));
  assert_true(policy_variant_pays(UINT64_C(10000) * MS));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(independent_jobs_fill_idle_devices_evenly),
      cmocka_unit_test(a_job_stays_with_its_data_unless_the_wait_is_longer),
      cmocka_unit_test(a_little_queued_work_is_not_worth_a_new_worker),
      cmocka_unit_test(a_job_spreads_only_if_that_shortens_it),
      cmocka_unit_test(only_long_runs_pay_for_another_build),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
