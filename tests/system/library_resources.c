/* Resource reports. test_resources.py checks the figures through the command. */
#include "fixture.h"

static void a_report_follows_the_launch_and_the_local_arguments(void **state) {
  struct session *session = *state;
  heddle_kernel *kernel = new_kernel(session, "reverse_groups");
  const heddle_resources *report;
  assert_ok(heddle_kernel_resources(kernel, session->device, NULL, &report));
  assert_null(report->grid);
  assert_int_equal(report->total_groups.provenance, HEDDLE_UNKNOWN);
  assert_contains(report->local_memory_used.basis, "'stage'");
  heddle_free(report);

  assert_ok(heddle_set_local(kernel, "stage", 4096));
  assert_ok(heddle_kernel_resources(
      kernel, session->device, GRID(.extent = {1000}, .local = {64}, .unit = HEDDLE_EXTENT_ITEMS),
      &report));
  heddle_kernel_release(kernel);
  assert_int_equal(report->grid->global[0], 1024);
  assert_int_equal(report->total_groups.value, 16);
  assert_in_range(report->local_memory_used.value, 4096, 4096 + 16);
  assert_string_equal(report->unsplit_reason, "");
  heddle_free(report);
}

static void what_a_launch_would_refuse_is_refused(void **state) {
  struct session *session = *state;
  heddle_kernel *kernel = new_kernel(session, "in_eights");
  const heddle_resources *report = NULL;
  assert_refused(heddle_kernel_resources(kernel, 99, NULL, &report), HEDDLE_NOT_FOUND, "device 99");
  assert_refused(heddle_kernel_resources(kernel, session->device, GRID(.local = {4}), &report),
                 HEDDLE_INVALID, "requires");
  assert_null(report);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(a_report_follows_the_launch_and_the_local_arguments),
      TEST(what_a_launch_would_refuse_is_refused),
  };
  return fixture_run(tests, COUNT(tests), NULL);
}
