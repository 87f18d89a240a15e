/* Reports for NVIDIA's devices, from the attributes of one with compute capability 9.0. */
#include "client/lib/resources/figures.h"
#include "tests/unit/support.h"

static heddle_resources report_for(uint32_t major, uint64_t threads, Hd__Usage *usage,
                                   uint64_t argument_bytes) {
  const heddle_device_info device = {.local_memory_bytes = 49152};
  const Hd__NvidiaAttributes nvidia = {
      .capability_major = major, .warp_size = 32, .registers_per_group = 65536};
  /* The driver counts one byte in a kernel that has none. */
  const Hd__Kernel kernel = {.usage = usage, .local_memory_bytes = 1};
  const struct evidence evidence = {.device = &device,
                                    .nvidia = &nvidia,
                                    .kernel = &kernel,
                                    .grid.local = {threads, 1, 1},
                                    .has_local_arguments = argument_bytes,
                                    .local_argument_bytes = argument_bytes};
  heddle_resources report = {0};
  figures_derive(&evidence, &report);
  return report;
}

static void registers_limit_groups_of_256(void **state) {
  (void)state;
  const struct {
    uint64_t registers;
    double occupancy;
  } cases[] = {{32, 1}, {33, 0.75}, {64, 0.5}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    heddle_resources report = report_for(9, 256, &(Hd__Usage){.registers = cases[i].registers}, 0);
    assert_true(report.occupancy == cases[i].occupancy);
    assert_int_equal(report.wavefronts_per_simd.value, 64 * cases[i].occupancy);
    assert_int_equal(report.wavefronts_per_simd.provenance, HEDDLE_DERIVED);
    assert_int_equal(report.at_max_wavefronts.value, i == 0);
    assert_int_equal(report.limited_by.value,
                     HEDDLE_LIMITED_BY_REGISTERS | (i ? 0 : HEDDLE_LIMITED_BY_THREADS));
    assert_int_equal(report.local_memory_used.value, 0);
    assert_int_equal(report.registers_available.value, 255);
  }
}

static void local_arguments_and_the_reserved_part_count(void **state) {
  (void)state;
  Hd__Usage usage = {.registers = 16, .local_memory_bytes = 6 << 10};
  /* 228 KiB holds six of 38 KiB, but not with 1 KiB more for each. */
  heddle_resources report = report_for(9, 64, &usage, 32 << 10);
  assert_int_equal(report.groups_per_simd.value, 5);
  assert_int_equal(report.limited_by.value, HEDDLE_LIMITED_BY_LOCAL_MEMORY);
  assert_int_equal(report_for(9, 64, &usage, UINT64_MAX).groups_per_simd.value, 0);
}

static void a_group_that_cannot_run_has_no_occupancy(void **state) {
  (void)state;
  heddle_resources report = report_for(9, 1024, &(Hd__Usage){.registers = 65}, 0);
  assert_int_equal(report.registers_available.value, 64);
  assert_true(report.occupancy == 0);
  assert_int_equal(report.limited_by.value, HEDDLE_LIMITED_BY_REGISTERS);
}

static void nothing_is_derived_from_what_is_unknown(void **state) {
  (void)state;
  heddle_resources unlisted = report_for(99, 256, &(Hd__Usage){.registers = 32}, 0);
  assert_int_equal(unlisted.registers_used.provenance, HEDDLE_REPORTED);
  assert_int_equal(unlisted.registers_available.provenance, HEDDLE_UNKNOWN);
  assert_int_equal(unlisted.wavefronts_per_simd.provenance, HEDDLE_UNKNOWN);
  heddle_resources unlogged = report_for(9, 256, NULL, 0);
  assert_int_equal(unlogged.registers_used.provenance, HEDDLE_UNKNOWN);
  assert_int_equal(unlogged.limited_by.provenance, HEDDLE_UNKNOWN);
}

static void the_calculator_refuses_what_it_cannot_know(void **state) {
  (void)state;
  heddle_occupancy occupancy;
  heddle_occupancy_options group = HEDDLE_OPTIONS(heddle_occupancy_options, .capability_major = 9);
  assert_int_equal(heddle_occupancy_calculate(&group, &occupancy), HEDDLE_INVALID);
  group.threads = group.registers = group.local_memory_bytes = UINT64_MAX;
  assert_int_equal(heddle_occupancy_calculate(&group, &occupancy), HEDDLE_OK);
  assert_int_equal(occupancy.groups, 0);
  group.capability_minor = 9;
  assert_int_equal(heddle_occupancy_calculate(&group, &occupancy), HEDDLE_UNSUPPORTED);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(registers_limit_groups_of_256),
      cmocka_unit_test(local_arguments_and_the_reserved_part_count),
      cmocka_unit_test(a_group_that_cannot_run_has_no_occupancy),
      cmocka_unit_test(nothing_is_derived_from_what_is_unknown),
      cmocka_unit_test(the_calculator_refuses_what_it_cannot_know),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
