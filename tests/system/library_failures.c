/* Crashes, timeouts and cancellation: what fails with them, and what must not. */
#include "fixture.h"

#include <signal.h>

static heddle_status wait_for(heddle_event *event) {
  return heddle_event_wait(event, HEDDLE_FOREVER);
}

static heddle_buffer *new_zeros(struct session *session) {
  return new_buffer(session, 64 * sizeof(int), NULL);
}

static heddle_buffer *new_damaged(struct session *session) {
  heddle_buffer *x = new_zeros(session);
  assert_status(wait_for(enqueue_one(session, session->queue, "crash", x)), HEDDLE_DEVICE_FAILED);
  return x;
}

static void a_crash_fails_the_commands_behind_it(void **state) {
  struct session *session = *state;
  heddle_buffer *x = new_iota(session, 64);
  heddle_event *crashed = enqueue_one(session, session->queue, "crash", new_zeros(session));
  heddle_event *behind;
  assert_ok(heddle_enqueue_marker(session->queue, NULL, &behind));
  assert_refused(heddle_queue_finish(session->queue), HEDDLE_DEVICE_FAILED, "crash");
  assert_status(heddle_event_poll(crashed), HEDDLE_DEVICE_FAILED);
  assert_status(heddle_event_poll(behind), HEDDLE_DEPENDENCY_FAILED);
  assert_ok(heddle_queue_finish(session->queue));
  enqueue_add(session, session->queue, x, 1, NULL);
  assert_sequence(session->queue, x, 1, 1);
}

static void a_crash_is_not_blamed_on_the_launch_before_it(void **state) {
  struct session *session = *state;
  heddle_event *gate = new_user_event(session);
  heddle_event *before = enqueue_add(session, session->queue, new_zeros(session), 1, AFTER(gate));
  heddle_event *crashed = enqueue_one(session, session->queue, "crash", new_zeros(session));
  heddle_event *behind = enqueue_add(session, session->queue, new_zeros(session), 1, NULL);
  assert_ok(heddle_user_event_complete(gate, HEDDLE_OK));
  assert_status(wait_for(behind), HEDDLE_DEPENDENCY_FAILED);
  assert_status(wait_for(crashed), HEDDLE_DEVICE_FAILED);
  assert_ok(wait_for(before));
}

static void a_failure_holds_the_queue_until_it_is_returned(void **state) {
  struct session *session = *state;
  heddle_queue *other = new_queue(session, session->device);
  heddle_buffer *x = new_iota(session, 64);
  heddle_event *crashed = enqueue_one(session, session->queue, "crash", new_zeros(session));
  heddle_event *watcher;
  assert_ok(heddle_enqueue_marker(other, AFTER(crashed), &watcher));
  assert_status(wait_for(watcher), HEDDLE_DEPENDENCY_FAILED);

  heddle_event *late = enqueue_add(session, session->queue, x, 1, NULL);
  int host = -1;
  assert_int_not_equal(heddle_read(session->queue, x, 0, sizeof host, &host), HEDDLE_OK);
  assert_int_equal(host, -1);
  assert_status(heddle_event_poll(late), HEDDLE_DEPENDENCY_FAILED);
  enqueue_add(session, session->queue, x, 2, NULL);
  assert_sequence(session->queue, x, 2, 1);
}

static void a_damaged_buffer_cannot_be_read_in_any_way(void **state) {
  struct session *session = *state;
  heddle_queue *queue = session->queue;
  heddle_buffer *x = new_damaged(session);
  int value;
  void *host;
  assert_status(heddle_read(queue, x, 0, sizeof value, &value), HEDDLE_DAMAGED);
  assert_status(heddle_map(queue, x, 0, sizeof value, HEDDLE_MAP_WRITE, &host), HEDDLE_DAMAGED);
  assert_status(wait_for(enqueue_add(session, queue, x, 1, NULL)), HEDDLE_DAMAGED);
  assert_ok(heddle_enqueue_copy(queue, x, REGION(.width = 4), new_zeros(session),
                                REGION(.width = 4), NULL, NULL));
  assert_status(heddle_queue_finish(queue), HEDDLE_DAMAGED);
}

static void overwriting_all_of_a_buffer_mends_it(void **state) {
  struct session *session = *state;
  heddle_queue *queue = session->queue;
  int host[64] = {0};
  heddle_buffer *x = new_damaged(session);
  (void)heddle_write(queue, x, 0, sizeof *host, host);
  assert_status(heddle_read(queue, x, 0, sizeof host, host), HEDDLE_DAMAGED);
  assert_ok(heddle_write(queue, x, 0, sizeof host, host));
  enqueue_add(session, queue, x, 3, NULL);
  assert_sequence(queue, x, 3, 0);

  x = new_damaged(session);
  assert_ok(heddle_enqueue_fill(queue, x, 0, sizeof host, &(int){4}, sizeof(int), NULL, NULL));
  assert_sequence(queue, x, 4, 0);
}

static void a_crash_never_brings_back_stale_data(void **state) {
  struct session *session = *state;
  const heddle_device_info *device;
  assert_ok(heddle_device_get(session->connection, session->device, &device));
  heddle_buffer *fetched = new_iota(session, 64);
  heddle_buffer *unfetched = new_iota(session, 64);
  enqueue_add(session, session->queue, fetched, 1, NULL);
  enqueue_add(session, session->queue, unfetched, 1, NULL);
  assert_sequence(session->queue, fetched, 1, 1);
  new_damaged(session);
  assert_sequence(session->queue, fetched, 1, 1);
  int value;
  if (device->shares_memory)
    assert_sequence(session->queue, unfetched, 1, 1);
  else
    assert_status(heddle_read(session->queue, unfetched, 0, sizeof value, &value), HEDDLE_DAMAGED);
}

static void a_timeout_ends_an_endless_kernel(void **state) {
  struct session *session = *state;
  heddle_kernel *spin = new_kernel(session, "spin");
  heddle_event *done;
  assert_ok(heddle_set_buffer(spin, "x", new_zeros(session)));
  assert_ok(heddle_launch(session->queue, spin, GRID(.extent = {1}, .timeout_ns = 100000000), NULL,
                          &done));
  assert_status(wait_for(done), HEDDLE_TIMED_OUT);
  heddle_buffer *x = new_iota(session, 64);
  enqueue_add(session, session->queue, x, 1, NULL);
  assert_sequence(session->queue, x, 1, 1);
}

static void a_running_job_is_cancelled_and_loses_its_outputs(void **state) {
  struct session *session = *state;
  heddle_buffer *x = new_zeros(session);
  /* A job that is cancelled during its upload has not begun, and damages nothing. */
  assert_ok(wait_for(enqueue_add(session, session->queue, x, 0, NULL)));
  heddle_event *spinning = enqueue_one(session, session->queue, "spin", x);
  wait_until_running(spinning);
  assert_ok(heddle_event_cancel(spinning));
  assert_status(wait_for(spinning), HEDDLE_CANCELLED);
  int value;
  assert_status(heddle_read(session->queue, x, 0, sizeof value, &value), HEDDLE_DAMAGED);
}

static void cancelling_before_the_start_or_after_the_end_loses_nothing(void **state) {
  struct session *session = *state;
  heddle_buffer *x = new_iota(session, 64);
  heddle_event *ended = enqueue_add(session, session->queue, x, 1, NULL);
  assert_ok(wait_for(ended));
  assert_ok(heddle_event_cancel(ended));
  heddle_event *waiting =
      enqueue_add(session, session->queue, x, 1, AFTER(new_user_event(session)));
  assert_ok(heddle_event_cancel(waiting));
  assert_status(wait_for(waiting), HEDDLE_CANCELLED);
  assert_ok(heddle_event_poll(ended));
  assert_sequence(session->queue, x, 1, 1);
}

static void a_crash_leaves_another_connection_whole(void **state) {
  struct session other;
  session_open(&other, &test_daemon);
  heddle_buffer *x = new_iota(&other, 64);
  assert_ok(wait_for(enqueue_add(&other, other.queue, x, 1, NULL)));
  new_damaged(*state);
  enqueue_add(&other, other.queue, x, 1, NULL);
  assert_sequence(other.queue, x, 2, 1);
  session_close(&other);
}

static void disconnecting_cancels_an_endless_kernel(void **state) {
  struct session *session = *state;
  struct session other;
  session_open(&other, &test_daemon);
  heddle_event *spinning = enqueue_one(&other, other.queue, "spin", new_zeros(&other));
  wait_until_running(spinning);
  heddle_event *watch;
  assert_ok(heddle_job_watch(session->connection, job_of(spinning), &watch));
  session_close(&other);
  assert_status(wait_for(watch), HEDDLE_CANCELLED);
}

static void a_killed_daemon_fails_every_call(void **state) {
  (void)state;
  struct daemon_process doomed;
  struct session session;
  assert_true(daemon_process_start(&doomed, test_cache, (const char *[]){NULL}));
  session_open(&session, &doomed);
  heddle_buffer *x = new_zeros(&session);
  heddle_event *spinning = enqueue_one(&session, session.queue, "spin", x);
  wait_until_running(spinning);
  assert_true(daemon_process_stop(&doomed, SIGKILL));
  assert_status(wait_for(spinning), HEDDLE_DISCONNECTED);
  int value;
  const heddle_daemon_info *info;
  assert_status(heddle_read(session.queue, x, 0, sizeof value, &value), HEDDLE_DISCONNECTED);
  assert_status(heddle_daemon_query(session.connection, &info), HEDDLE_DISCONNECTED);
  session_close(&session);
}

static void a_crash_in_a_row_of_launches_without_events_is_reported(void **state) {
  struct session *session = *state;
  heddle_buffer *x = new_zeros(session);
  heddle_kernel *add = new_kernel(session, "add");
  assert_ok(heddle_set_int(add, "amount", 1));
  for (int i = 0; i < 2000; i++) {
    assert_ok(heddle_set_buffer(add, "x", i == 1500 ? NULL : x));
    assert_ok(heddle_launch(session->queue, add, GRID(.extent = {64}), NULL, NULL));
  }
  assert_refused(heddle_queue_finish(session->queue), HEDDLE_DEVICE_FAILED, "kernel add failed");
  heddle_buffer *fresh = new_iota(session, 64);
  enqueue_add(session, session->queue, fresh, 1, NULL);
  assert_sequence(session->queue, fresh, 1, 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(a_crash_in_a_row_of_launches_without_events_is_reported),
      TEST(a_crash_fails_the_commands_behind_it),
      TEST(a_crash_is_not_blamed_on_the_launch_before_it),
      TEST(a_failure_holds_the_queue_until_it_is_returned),
      TEST(a_damaged_buffer_cannot_be_read_in_any_way),
      TEST(overwriting_all_of_a_buffer_mends_it),
      TEST(a_crash_never_brings_back_stale_data),
      TEST(a_timeout_ends_an_endless_kernel),
      TEST(a_running_job_is_cancelled_and_loses_its_outputs),
      TEST(cancelling_before_the_start_or_after_the_end_loses_nothing),
      TEST(a_crash_leaves_another_connection_whole),
      TEST(disconnecting_cancels_an_endless_kernel),
      TEST(a_killed_daemon_fails_every_call),
  };
  return fixture_run(tests, COUNT(tests), NULL);
}
