/* What outlives a connection: kept buffers and detached jobs. */
#include "fixture.h"

#include <stdlib.h>
#include <string.h>

static heddle_buffer *open_kept(struct session *session, const char *label) {
  heddle_buffer *buffer;
  assert_ok(heddle_kept_open(session->connection, label, &buffer));
  return buffer;
}

static heddle_event *watch(struct session *session, uint64_t job) {
  heddle_event *event;
  assert_ok(heddle_job_watch(session->connection, job, &event));
  return event;
}

static heddle_kernel *new_add(struct session *session, heddle_buffer *x, int amount) {
  heddle_kernel *kernel = new_kernel(session, "add");
  assert_ok(heddle_set_buffer(kernel, "x", x));
  assert_ok(heddle_set_int(kernel, "amount", amount));
  return kernel;
}

static uint64_t detach_and_leave(struct session *session, heddle_kernel *kernel, uint64_t items) {
  heddle_event *done;
  assert_ok(
      heddle_launch(session->queue, kernel, GRID(.extent = {items}, .detach = 1), NULL, &done));
  uint64_t job = job_of(done);
  session_close(session);
  return job;
}

static void a_kept_buffer_outlives_its_connection_with_its_layout(void **state) {
  struct session *session = *state;
  struct session maker;
  session_open(&maker, &test_daemon);
  heddle_layout layout =
      HEDDLE_OPTIONS(heddle_layout, .type_name = "int", .element_bytes = 4, .scalar = HEDDLE_INT,
                     .lanes = 1, .rank = 2, .shape = {4, 16});
  heddle_buffer_options options = HEDDLE_OPTIONS(heddle_buffer_options, .layout = &layout);
  heddle_buffer *x;
  assert_ok(heddle_buffer_create(maker.connection, 256, &options, &x));
  assert_ok(heddle_event_wait(enqueue_add(&maker, maker.queue, x, 5, NULL), HEDDLE_FOREVER));
  assert_ok(heddle_kept_put(x, "table-1.a"));
  session_close(&maker);

  x = open_kept(session, "table-1.a");
  const heddle_buffer_info *info;
  assert_ok(heddle_buffer_describe(x, &info));
  assert_string_equal(info->layout->type_name, "int");
  assert_int_equal(info->layout->rank, 2);
  assert_memory_equal(info->layout->shape, layout.shape, 2 * sizeof *layout.shape);
  enqueue_add(session, session->queue, x, 1, NULL);
  assert_ok(heddle_kept_remove(session->connection, "table-1.a"));
  assert_sequence(session->queue, x, 6, 0);
  assert_refused(heddle_kept_open(session->connection, "table-1.a", &x), HEDDLE_NOT_FOUND,
                 "table-1.a");
}

static void two_connections_see_each_others_writes(void **state) {
  struct session *session = *state;
  struct session other;
  session_open(&other, &test_daemon);
  heddle_buffer *mine = new_iota(session, 64);
  assert_ok(heddle_kept_put(mine, "shared"));
  heddle_buffer *theirs = open_kept(&other, "shared");
  for (int round = 0; round < 3; round++) {
    enqueue_add(session, session->queue, mine, 1, NULL);
    assert_ok(heddle_queue_finish(session->queue));
    enqueue_add(&other, other.queue, theirs, 10, NULL);
    assert_ok(heddle_queue_finish(other.queue));
  }
  session_close(&other);
  assert_sequence(session->queue, mine, 33, 1);
  assert_ok(heddle_kept_remove(session->connection, "shared"));
}

static void labels_are_listed_in_order_and_replaced(void **state) {
  struct session *session = *state;
  assert_ok(heddle_kept_put(new_iota(session, 1), "b"));
  assert_ok(heddle_kept_put(new_iota(session, 2), "a"));
  assert_ok(heddle_kept_put(new_iota(session, 3), "b"));
  const heddle_kept_list *list;
  assert_ok(heddle_kept_query(session->connection, &list));
  assert_int_equal(list->count, 2);
  assert_string_equal(list->items[0]->label, "a");
  assert_string_equal(list->items[1]->label, "b");
  assert_int_equal(list->items[1]->bytes, 3 * sizeof(int));
  assert_null(list->items[1]->layout);
  heddle_free(list);
  if (!getenv("HEDDLE_TEST_REMOTE")) /* a token does not make an administrator */
    assert_refused(heddle_daemon_shutdown(session->connection, false), HEDDLE_INVALID, "kept");
  assert_ok(heddle_kept_remove(session->connection, "a"));
  assert_ok(heddle_kept_remove(session->connection, "b"));
  assert_status(heddle_kept_remove(session->connection, "b"), HEDDLE_NOT_FOUND);
}

static void malformed_labels_are_refused(void **state) {
  char too_long[66] = {0};
  memset(too_long, 'x', 65);
  const char *const labels[] = {"", "a/b", "a b", too_long};
  for (size_t i = 0; i < COUNT(labels); i++)
    assert_refused(heddle_kept_put(new_iota(*state, 1), labels[i]), HEDDLE_INVALID, "label");
}

static void a_launch_keeps_its_arguments_only_if_it_succeeds(void **state) {
  struct session *session = *state;
  const heddle_launch_options *keeping =
      GRID(.extent = {64}, .keep = &(heddle_keep){"x", "result"}, .keep_count = 1);
  heddle_buffer *x = new_iota(session, 64);
  heddle_kernel *crash = new_kernel(session, "crash");
  assert_ok(heddle_set_buffer(crash, "x", x));
  assert_ok(heddle_launch(session->queue, crash, keeping, NULL, NULL));
  assert_status(heddle_queue_finish(session->queue), HEDDLE_DEVICE_FAILED);
  assert_status(heddle_kept_open(session->connection, "result", &x), HEDDLE_NOT_FOUND);

  assert_ok(heddle_launch(session->queue, new_add(session, new_iota(session, 64), 7), keeping, NULL,
                          NULL));
  assert_ok(heddle_queue_finish(session->queue));
  assert_sequence(session->queue, open_kept(session, "result"), 7, 1);
  assert_ok(heddle_kept_remove(session->connection, "result"));
}

static void a_detached_job_and_what_it_follows_outlive_the_connection(void **state) {
  struct session *session = *state;
  struct session maker;
  session_open(&maker, &test_daemon);
  heddle_buffer *x = new_iota(&maker, 64);
  enqueue_add(&maker, maker.queue, x, 1, NULL);
  uint64_t job = detach_and_leave(&maker, new_add(&maker, x, 10), 64);

  assert_ok(heddle_event_wait(watch(session, job), HEDDLE_FOREVER));
  assert_status(heddle_job_buffer(session->connection, job, "absent", &x), HEDDLE_NOT_FOUND);
  assert_ok(heddle_job_buffer(session->connection, job, "x", &x));
  assert_sequence(session->queue, x, 11, 1);
  assert_ok(heddle_job_cancel(session->connection, job));
  assert_int_not_equal(heddle_job_buffer(session->connection, job, "x", &x), HEDDLE_OK);
}

static void a_watcher_gets_a_detached_jobs_output_from_the_start(void **state) {
  struct session *session = *state;
  struct session maker;
  session_open(&maker, &test_daemon);
  heddle_kernel *say = new_kernel(&maker, "say");
  assert_ok(heddle_set_int(say, "number", 42));
  uint64_t job = detach_and_leave(&maker, say, 1);
  assert_ok(heddle_event_wait(watch(session, job), HEDDLE_FOREVER));
  assert_string_equal(session->output, "number 42\n");
  assert_ok(heddle_event_wait(watch(session, job), HEDDLE_FOREVER));
  assert_string_equal(session->output, "number 42\nnumber 42\n");
  assert_ok(heddle_job_cancel(session->connection, job));
}

static void a_detached_job_is_listed_and_cancelled_from_elsewhere(void **state) {
  struct session *session = *state;
  struct session maker;
  session_open(&maker, &test_daemon);
  heddle_kernel *spin = new_kernel(&maker, "spin");
  assert_ok(heddle_set_buffer(spin, "x", new_iota(&maker, 2)));
  uint64_t job = detach_and_leave(&maker, spin, 1);
  heddle_event *watched = watch(session, job);
  wait_until_running(watched);
  assert_status(heddle_enqueue_marker(session->queue, AFTER(watched), NULL), HEDDLE_INVALID);

  const heddle_job_list *list;
  assert_ok(heddle_job_query(session->connection, &list));
  const heddle_job_info *newest = list->items[list->count - 1];
  assert_int_equal(newest->id, job);
  assert_true(newest->detached);
  assert_int_equal(newest->status, HEDDLE_PENDING);
  heddle_free(list);

  assert_ok(heddle_job_cancel(session->connection, job));
  assert_status(heddle_event_wait(watched, HEDDLE_FOREVER), HEDDLE_CANCELLED);
  const heddle_job_info *info;
  assert_ok(heddle_job_get(session->connection, job, &info));
  assert_int_equal(info->state, HEDDLE_JOB_CANCELLED);
  heddle_free(info);
  assert_status(heddle_job_get(session->connection, job + 1, &info), HEDDLE_NOT_FOUND);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(a_kept_buffer_outlives_its_connection_with_its_layout),
      TEST(two_connections_see_each_others_writes),
      TEST(labels_are_listed_in_order_and_replaced),
      TEST(malformed_labels_are_refused),
      TEST(a_launch_keeps_its_arguments_only_if_it_succeeds),
      TEST(a_detached_job_and_what_it_follows_outlive_the_connection),
      TEST(a_watcher_gets_a_detached_jobs_output_from_the_start),
      TEST(a_detached_job_is_listed_and_cancelled_from_elsewhere),
  };
  return fixture_run(tests, COUNT(tests), NULL);
}
