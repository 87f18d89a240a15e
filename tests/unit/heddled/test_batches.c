/* The policy's batch sizes, on simulated devices. All times here are simulated. */
#include "daemon/heddled/policy/policy.h"
#include "tests/unit/heddled/simulator.h"
#include "tests/unit/support.h"

#include <math.h>
#include <sys/param.h>

#define MS 1e6

static struct simulated_job on_equal_devices(size_t count, double seconds) {
  struct simulated_job job = {.groups = (uint64_t)(seconds * 1e4) * count, .device_count = count};
  for (size_t i = 0; i < count; i++)
    job.devices[i] = (struct simulated_device){.wave = 4, .ns_per_group = 0.1 * MS};
  return job;
}

/* Rates up to a hundred times apart, and waves from a core's to a GPU's. */
static struct simulated_job on_unequal_devices(size_t count, double seconds) {
  struct simulated_job job = {.device_count = count};
  for (size_t i = 0; i < count; i++) {
    double ns_per_group = 1e4 * pow(100, (double)random_below(1000) / 1000);
    job.devices[i].ns_per_group = ns_per_group;
    job.devices[i].wave = 1 + random_below((uint64_t)(10 * MS / ns_per_group));
    job.groups += (uint64_t)(seconds * 1e9 / ns_per_group);
  }
  return job;
}

static double longest_batch(const struct simulation *run) {
  double longest = 0;
  for (size_t i = 0; i < run->batch_count; i++)
    longest = MAX(longest, run->batches[i].length_ns);
  return longest;
}

TEST(every_group_runs_once_however_small_the_job) {
  for (int round = 0; round < 300; round++) {
    struct simulated_job job = on_unequal_devices(1 + random_below(MAX_SIMULATED_DEVICES), 1);
    job.groups = 1 + random_below(UINT64_C(1) << random_below(18));
    job.expected_ns = round % 2 ? random_below(UINT64_C(1) << random_below(40)) : 0;
    const struct simulation *run = simulate(&job);
    uint64_t groups = 0;
    for (size_t i = 0; i < job.device_count; i++)
      groups += run->groups_run[i];
    assert_int_equal(groups, job.groups);
  }
}

TEST(cutting_a_job_costs_one_device_little) {
  struct simulated_job job = on_equal_devices(1, 5);
  assert_between(simulate(&job)->efficiency, 1 / 1.03, 1);
}

TEST(a_fixed_cost_takes_about_half_of_the_time_at_most) {
  for (uint64_t fixed_ms = 1; fixed_ms <= 256; fixed_ms *= 2) {
    struct simulated_job job = on_equal_devices(1, 20);
    job.devices[0].fixed_ns = fixed_ms * 1000000;
    const struct simulation *run = simulate(&job);
    assert_between(run->efficiency, 0.47, 1);
    assert_between(longest_batch(run), 0, 1.25 * MAX(POLICY_BATCH_NS, 2 * MS * (double)fixed_ms));
  }
}

TEST(a_job_shorter_than_its_fixed_cost_is_cut_only_to_measure_it) {
  struct simulated_job job = on_equal_devices(1, 0.1);
  job.devices[0].fixed_ns = 130000000;
  /* 4, 32 and 256 groups, and the other 708. */
  assert_int_equal(simulate(&job)->batch_count, 4);
}

TEST(unequal_devices_reach_their_summed_rates) {
  for (size_t count = 2; count <= MAX_SIMULATED_DEVICES; count++) {
    struct simulated_job job = on_unequal_devices(count, 2);
    const struct simulation *run = simulate(&job);
    assert_between(run->efficiency, 0.95, 1);
    assert_between(longest_batch(run), 0, 1.3 * POLICY_BATCH_NS);
  }
}

TEST(batches_keep_to_the_target_and_shrink_at_the_end) {
  struct simulated_job job = on_equal_devices(4, 5);
  const struct simulation *run = simulate(&job);
  double last_ns[4] = {0};
  for (size_t i = 0; i < run->batch_count; i++) {
    const struct simulated_batch *batch = &run->batches[i];
    if (batch->started_ns > 0.05 * run->ended_ns && batch->started_ns < 0.95 * run->ended_ns)
      assert_between(batch->length_ns, 0.9 * POLICY_BATCH_NS, 1.1 * POLICY_BATCH_NS);
    last_ns[batch->device] = batch->length_ns;
  }
  for (size_t i = 0; i < COUNT(last_ns); i++)
    assert_between(last_ns[i], 1, 0.1 * POLICY_BATCH_NS);
}

static double dear_middle(double position) {
  return position > 0.35 && position < 0.65 ? 3.3 : 0.01;
}

static double dear_end(double position) {
  return position > 0.8 ? 5 : 0.01;
}

static double dear_start(double position) {
  return dear_end(1 - position);
}

static double rising(double position) {
  return 0.001 + 3 * position * position;
}

TEST(lopsided_work_is_still_balanced) {
  double (*const costs[])(double) = {dear_middle, dear_end, dear_start, rising};
  for (size_t i = 0; i < COUNT(costs); i++) {
    for (size_t count = 2; count <= MAX_SIMULATED_DEVICES; count *= 2) {
      struct simulated_job job = on_equal_devices(count, 2);
      job.cost = costs[i];
      assert_between(simulate(&job)->efficiency, 0.9, 1);
      job.expected_ns = count * 2000000000;
      assert_between(simulate(&job)->efficiency, 0.9, 1);
    }
  }
}

TEST(a_cheap_stretch_does_not_lead_to_a_huge_batch) {
  struct simulated_job job = on_equal_devices(1, 10);
  job.cost = dear_middle;
  assert_between(longest_batch(simulate(&job)), 0, 8 * POLICY_BATCH_NS);
}

TEST(one_slow_sample_does_not_idle_a_device) {
  for (size_t batch = 1; batch <= 10; batch++) {
    struct simulated_job job = on_equal_devices(2, 3);
    job.devices[1].stalled_batch = batch;
    job.devices[1].stall_ns = 3000 * MS;
    /* Half of the work is left when it comes back, and it should take half of that. */
    const struct simulation *run = simulate(&job);
    assert_between((double)run->groups_run[1] / (double)job.groups, 0.24, 0.3);
  }
}

TEST(a_far_slower_device_does_not_hold_up_the_end) {
  struct simulated_job job = on_equal_devices(2, 1);
  job.devices[1] = (struct simulated_device){.wave = 1, .ns_per_group = 600 * MS};
  assert_between(simulate(&job)->efficiency, 0.98, 1);
}

static void an_expensive_stretch_does_not_bench_a_device_beside_its_twin(void **state) {
  (void)state;
  struct pace paces[] = {{.kind = 1, .wave = 1}, {.kind = 1, .wave = 1}};
  for (int batch = 0; batch < 2; batch++) {
    policy_observe(&paces[0], 10, 30000000, 0);
    policy_observe(&paces[1], 10, 30000, 0);
  }
  assert_int_not_equal(policy_batch(paces, 2, 0, 100, 100), 0);
  paces[1].kind = 2;
  assert_int_equal(policy_batch(paces, 2, 0, 100, 100), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(an_expensive_stretch_does_not_bench_a_device_beside_its_twin),
      cmocka_unit_test(every_group_runs_once_however_small_the_job),
      cmocka_unit_test(cutting_a_job_costs_one_device_little),
      cmocka_unit_test(a_fixed_cost_takes_about_half_of_the_time_at_most),
      cmocka_unit_test(a_job_shorter_than_its_fixed_cost_is_cut_only_to_measure_it),
      cmocka_unit_test(unequal_devices_reach_their_summed_rates),
      cmocka_unit_test(batches_keep_to_the_target_and_shrink_at_the_end),
      cmocka_unit_test(lopsided_work_is_still_balanced),
      cmocka_unit_test(a_cheap_stretch_does_not_lead_to_a_huge_batch),
      cmocka_unit_test(one_slow_sample_does_not_idle_a_device),
      cmocka_unit_test(a_far_slower_device_does_not_hold_up_the_end),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
