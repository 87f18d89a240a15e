/* Grids, jobs' reports, and what kernels print. */
#include "fixture.h"

#include <stdio.h>

static void every_item_of_an_offset_grid_runs_once(void **state) {
  struct session *session = *state;
  uint32_t expected[2][6][8][2];
  for (uint32_t z = 0; z < 2; z++)
    for (uint32_t y = 0; y < 6; y++)
      for (uint32_t x = 0; x < 8; x++) {
        expected[z][y][x][0] = (z + 30) << 16 | (y + 20) << 8 | (x + 10);
        expected[z][y][x][1] = z << 16 | y / 3 << 8 | x / 4;
      }
  heddle_kernel *kernel = new_kernel(session, "coordinates");
  heddle_buffer *out = new_buffer(session, sizeof expected, NULL);
  assert_ok(heddle_set_buffer(kernel, "out", out));
  assert_ok(heddle_launch(session->queue, kernel,
                          GRID(.extent = {8, 6, 2}, .local = {4, 3, 1}, .offset = {10, 20, 30}),
                          NULL, NULL));
  assert_holds(session->queue, out, expected);
}

static heddle_grid grid_of(struct session *session, const char *kernel,
                           const heddle_launch_options *options) {
  heddle_grid grid;
  assert_ok(heddle_launch_grid(session->queue, new_kernel(session, kernel), options, &grid));
  return grid;
}

static void extents_come_in_three_units(void **state) {
  heddle_grid grid =
      grid_of(*state, "add", GRID(.extent = {1000}, .local = {64}, .unit = HEDDLE_EXTENT_ITEMS));
  assert_int_equal(grid.dimensions, 1);
  assert_memory_equal(grid.global, ((uint64_t[]){1024, 1, 1}), sizeof grid.global);
  grid =
      grid_of(*state, "add", GRID(.extent = {3, 5}, .local = {4, 2}, .unit = HEDDLE_EXTENT_GROUPS));
  assert_int_equal(grid.dimensions, 2);
  assert_memory_equal(grid.global, ((uint64_t[]){12, 10, 1}), sizeof grid.global);
  grid = grid_of(*state, "add", GRID(.extent = {10007, 6}));
  assert_memory_equal(grid.global, ((uint64_t[]){10007, 6, 1}), sizeof grid.global);
  assert_true(grid.local[0] > 1);
}

static void a_required_group_size_is_the_default(void **state) {
  struct session *session = *state;
  heddle_kernel *kernel = new_kernel(session, "in_eights");
  heddle_buffer *x = new_iota(session, 64);
  assert_ok(heddle_set_buffer(kernel, "x", x));
  assert_ok(heddle_launch(session->queue, kernel, GRID(.extent = {64}), NULL, NULL));
  assert_sequence(session->queue, x, 8, 0);
  assert_refused(
      heddle_launch(session->queue, kernel, GRID(.extent = {64}, .local = {16}), NULL, NULL),
      HEDDLE_INVALID, "8");
}

static void a_wrong_size_names_the_limit_and_a_way_out(void **state) {
  struct session *session = *state;
  heddle_kernel *kernel = new_kernel(session, "add");
  heddle_queue *queue = session->queue;
  heddle_grid grid;
  assert_refused(heddle_launch_grid(queue, kernel, GRID(.extent = {1000}, .local = {64}), &grid),
                 HEDDLE_INVALID, "1024");
  const heddle_device_info *device;
  assert_ok(heddle_device_get(session->connection, session->device, &device));
  char limit[24];
  snprintf(limit, sizeof limit, "%llu", (unsigned long long)device->max_group_size);
  uint64_t size = 2 * device->max_group_size;
  assert_refused(heddle_launch_grid(queue, kernel, GRID(.extent = {size}, .local = {size}), &grid),
                 HEDDLE_INVALID, limit);
  assert_status(heddle_launch_grid(queue, kernel, GRID(.extent = {0}), &grid), HEDDLE_INVALID);
  assert_status(heddle_launch_grid(queue, kernel, GRID(.extent = {4, 0, 4}), &grid),
                HEDDLE_INVALID);
  const heddle_launch_options *overflowing =
      GRID(.extent = {UINT64_MAX}, .local = {64}, .unit = HEDDLE_EXTENT_GROUPS);
  assert_int_not_equal(heddle_launch_grid(queue, kernel, overflowing, &grid), HEDDLE_OK);
}

static void thousands_of_launches_keep_their_order(void **state) {
  struct session *session = *state;
  heddle_kernel *kernel = new_kernel(session, "scramble");
  heddle_buffer *x = new_iota(session, 1);
  assert_ok(heddle_set_buffer(kernel, "x", x));
  uint32_t expected = 0;
  for (uint32_t step = 0; step < 5000; step++) {
    assert_ok(heddle_set_bytes_at(kernel, 1, &step, sizeof step));
    assert_ok(heddle_launch(session->queue, kernel, GRID(.extent = {1}), NULL, NULL));
    expected = expected * 31 + step;
  }
  assert_ok(heddle_queue_flush(session->queue));
  assert_holds(session->queue, x, &expected);
}

static void a_job_reports_where_it_ran(void **state) {
  struct session *session = *state;
  heddle_kernel *kernel = new_kernel(session, "in_eights");
  heddle_event *done;
  assert_ok(heddle_set_buffer(kernel, "x", new_iota(session, 64)));
  assert_ok(heddle_launch(session->queue, kernel, GRID(.extent = {64}), NULL, &done));
  assert_ok(heddle_event_wait(done, HEDDLE_FOREVER));
  const heddle_job_info *job;
  assert_ok(heddle_event_job(done, &job));
  assert_int_equal(job->state, HEDDLE_JOB_DONE);
  assert_int_equal(job->status, HEDDLE_OK);
  assert_string_equal(job->kernel, "in_eights");
  assert_contains(job->path, "library.cl");
  assert_int_equal(job->grid->global[0], 64);
  assert_int_equal(job->groups, 8);
  assert_int_equal(job->groups_done, 8);
  assert_int_equal(job->share_count, 1);
  assert_int_equal(job->shares[0]->device, session->device);
  assert_int_equal(job->shares[0]->groups, 8);
  heddle_free(job);
}

static heddle_event *say(struct session *session, int number) {
  heddle_kernel *kernel = new_kernel(session, "say");
  heddle_event *done;
  assert_ok(heddle_set_int(kernel, "number", number));
  assert_ok(heddle_launch(session->queue, kernel, GRID(.extent = {1}), NULL, &done));
  return done;
}

static void printf_reaches_its_own_client_before_the_event(void **state) {
  struct session *session = *state;
  struct session other;
  session_open(&other, &test_daemon);
  heddle_event *mine = say(session, 1);
  heddle_event *theirs = say(&other, 2);
  assert_ok(heddle_event_wait(mine, HEDDLE_FOREVER));
  assert_string_equal(session->output, "number 1\n");
  assert_ok(heddle_event_wait(theirs, HEDDLE_FOREVER));
  assert_string_equal(other.output, "number 2\n");
  assert_int_equal(session->output_job, job_of(mine));
  assert_int_equal(other.output_job, job_of(theirs));
  session_close(&other);
}

static void printf_keeps_the_order_of_launches(void **state) {
  struct session *session = *state;
  say(session, 1);
  say(session, 2);
  heddle_event *last = say(session, 3);
  assert_ok(heddle_queue_finish(session->queue));
  assert_string_equal(session->output, "number 1\nnumber 2\nnumber 3\n");
  assert_int_equal(session->output_job, job_of(last));
}

static void a_trace_has_a_span_for_each_batch(void **state) {
  struct session *session = *state;
  struct session traced = {.device = session->device};
  heddle_connect_options options =
      HEDDLE_OPTIONS(heddle_connect_options, .url = test_daemon.url.text, .trace = 1);
  const struct path source = build_path("tests/system/kernels/library.cl");
  assert_ok(heddle_connect(&options, &traced.connection));
  assert_ok(heddle_program_open(traced.connection, source.text, &traced.program));
  heddle_event *done =
      enqueue_add(&traced, new_queue(&traced, traced.device), new_iota(&traced, 64), 1, NULL);
  assert_ok(heddle_event_wait(done, HEDDLE_FOREVER));

  const heddle_job_info *job;
  const heddle_trace *trace;
  assert_ok(heddle_event_job(done, &job));
  assert_ok(heddle_trace_collect(traced.connection, &trace));
  uint64_t groups = 0;
  for (size_t i = 0; i < trace->count; i++) {
    const heddle_span *span = trace->items[i];
    assert_true(span->started_ns <= span->ended_ns);
    if (span->kind == HEDDLE_SPAN_BATCH && span->job == job->id)
      groups += span->count;
  }
  assert_int_equal(groups, job->groups);
  heddle_free(job);
  heddle_free(trace);
  assert_ok(heddle_trace_collect(traced.connection, &trace));
  assert_int_equal(trace->count, 0);
  heddle_free(trace);
  session_close(&traced);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(every_item_of_an_offset_grid_runs_once),
      TEST(extents_come_in_three_units),
      TEST(a_required_group_size_is_the_default),
      TEST(a_wrong_size_names_the_limit_and_a_way_out),
      TEST(thousands_of_launches_keep_their_order),
      TEST(a_job_reports_where_it_ran),
      TEST(printf_reaches_its_own_client_before_the_event),
      TEST(printf_keeps_the_order_of_launches),
      TEST(a_trace_has_a_span_for_each_batch),
  };
  return fixture_run(tests, COUNT(tests), NULL);
}
