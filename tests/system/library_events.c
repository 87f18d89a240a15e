/* Wait lists, user events, callbacks, descriptors and times. */
#include "fixture.h"

#include <poll.h>
#include <semaphore.h>
#include <time.h>

static heddle_event *enqueue_marker(heddle_queue *queue, const heddle_wait_list *after) {
  heddle_event *done;
  assert_ok(heddle_enqueue_marker(queue, after, &done));
  return done;
}

static void a_wait_list_orders_two_queues(void **state) {
  struct session *session = *state;
  heddle_queue *other = new_queue(session, session->device);
  heddle_event *gates[] = {new_user_event(session), new_user_event(session)};
  heddle_buffer *in = new_iota(session, 64);
  heddle_buffer *out = new_iota(session, 64);
  heddle_event *added = enqueue_add(session, session->queue, in, 5, AFTER(gates[0]));
  heddle_kernel *twice = new_kernel(session, "twice");
  heddle_event *doubled;
  assert_ok(heddle_set_buffer(twice, "in", in));
  assert_ok(heddle_set_buffer(twice, "out", out));
  assert_ok(heddle_launch(other, twice, GRID(.extent = {64}), AFTER(gates[1], added), &doubled));
  assert_ok(heddle_user_event_complete(gates[1], HEDDLE_OK));
  assert_status(heddle_event_wait(doubled, 1000000), HEDDLE_PENDING);
  assert_ok(heddle_user_event_complete(gates[0], HEDDLE_OK));
  assert_sequence(other, out, 10, 2);
  assert_ok(heddle_event_poll(added));
}

static void a_blocked_queue_holds_up_no_other(void **state) {
  struct session *session = *state;
  heddle_queue *other = new_queue(session, session->device);
  heddle_event *blocked = enqueue_marker(session->queue, AFTER(new_user_event(session)));
  heddle_event *behind = enqueue_add(session, session->queue, new_iota(session, 64), 1, NULL);
  heddle_buffer *x = new_iota(session, 64);
  enqueue_add(session, other, x, 1, NULL);
  assert_sequence(other, x, 1, 1);
  assert_status(heddle_event_poll(blocked), HEDDLE_PENDING);
  assert_status(heddle_event_poll(behind), HEDDLE_PENDING);
}

static void a_completed_event_may_stand_in_a_wait_list(void **state) {
  struct session *session = *state;
  heddle_buffer *x = new_iota(session, 64);
  heddle_event *first = enqueue_add(session, session->queue, x, 1, NULL);
  assert_ok(heddle_event_wait(first, HEDDLE_FOREVER));
  heddle_queue *other = new_queue(session, session->device);
  enqueue_add(session, other, x, 1, AFTER(first, first));
  heddle_event_release(first);
  assert_sequence(other, x, 2, 1);
}

static void an_enqueued_write_reads_the_host_when_its_turn_comes(void **state) {
  struct session *session = *state;
  heddle_event *gate = new_user_event(session);
  heddle_buffer *x = new_iota(session, 1);
  int host = 1;
  assert_ok(heddle_enqueue_write(session->queue, x, REGION(.width = sizeof host), &host, NULL,
                                 AFTER(gate), NULL));
  host = 2;
  assert_ok(heddle_user_event_complete(gate, HEDDLE_OK));
  assert_holds(session->queue, x, &host);
}

static void a_user_event_completes_once(void **state) {
  struct session *session = *state;
  heddle_event *event = new_user_event(session);
  assert_status(heddle_event_poll(event), HEDDLE_PENDING);
  assert_ok(heddle_user_event_complete(event, HEDDLE_OK));
  assert_status(heddle_user_event_complete(event, HEDDLE_CANCELLED), HEDDLE_INVALID);
  assert_ok(heddle_event_wait(event, HEDDLE_FOREVER));
  assert_status(heddle_user_event_complete(enqueue_marker(session->queue, NULL), HEDDLE_OK),
                HEDDLE_INVALID);
}

static void a_failed_user_event_fails_what_waits_for_it(void **state) {
  struct session *session = *state;
  heddle_event *gate = new_user_event(session);
  heddle_buffer *x = new_iota(session, 64);
  heddle_event *added = enqueue_add(session, session->queue, x, 1, AFTER(gate));
  assert_ok(heddle_user_event_complete(gate, HEDDLE_SYSTEM));
  assert_status(heddle_event_wait(gate, HEDDLE_FOREVER), HEDDLE_SYSTEM);
  assert_status(heddle_event_wait(added, HEDDLE_FOREVER), HEDDLE_DEPENDENCY_FAILED);
  assert_status(heddle_event_wait(enqueue_marker(session->queue, AFTER(gate)), HEDDLE_FOREVER),
                HEDDLE_DEPENDENCY_FAILED);
  assert_sequence(session->queue, x, 0, 1);
}

static void releasing_a_pending_user_event_cancels_it(void **state) {
  struct session *session = *state;
  heddle_event *gate = new_user_event(session);
  heddle_event *marker = enqueue_marker(session->queue, AFTER(gate));
  heddle_event_release(gate);
  assert_status(heddle_event_wait(marker, HEDDLE_FOREVER), HEDDLE_DEPENDENCY_FAILED);
}

static bool is_readable(int descriptor, int timeout_ms) {
  return poll(&(struct pollfd){.fd = descriptor, .events = POLLIN}, 1, timeout_ms) == 1;
}

static void a_descriptor_is_readable_from_completion_on(void **state) {
  struct session *session = *state;
  heddle_event *gate = new_user_event(session);
  heddle_event *done = enqueue_add(session, session->queue, new_iota(session, 64), 1, AFTER(gate));
  int descriptor;
  assert_ok(heddle_event_descriptor(done, &descriptor));
  assert_false(is_readable(descriptor, 0));
  assert_ok(heddle_user_event_complete(gate, HEDDLE_OK));
  assert_true(is_readable(descriptor, -1));
  assert_ok(heddle_event_poll(done));
  assert_true(is_readable(descriptor, 0));
  assert_ok(heddle_event_descriptor(gate, &descriptor));
  assert_true(is_readable(descriptor, 0));
}

static void commands_start_without_a_flush(void **state) {
  struct session *session = *state;
  heddle_buffer *x = new_iota(session, 64);
  heddle_event *last = NULL;
  for (int i = 0; i < 50; i++)
    last = enqueue_add(session, session->queue, x, 1, NULL);
  int descriptor;
  assert_ok(heddle_event_descriptor(last, &descriptor));
  assert_true(is_readable(descriptor, -1));
  assert_sequence(session->queue, x, 50, 1);
}

struct notice {
  sem_t called;
  int calls;
  heddle_event *event;
  heddle_status status;
  heddle_queue *queue;
  heddle_buffer *buffer;
  heddle_status enqueued;
  heddle_status waited;
};

static void take_notice(void *context, heddle_event *event, heddle_status status) {
  struct notice *notice = context;
  notice->calls++;
  notice->event = event;
  notice->status = status;
  sem_post(&notice->called);
}

static void a_callback_runs_once_with_the_status(void **state) {
  struct session *session = *state;
  struct notice notice = {0};
  sem_init(&notice.called, 0, 0);
  heddle_event *gate = new_user_event(session);
  heddle_event *marker = enqueue_marker(session->queue, AFTER(gate));
  assert_ok(heddle_event_notify(marker, take_notice, &notice));
  assert_int_equal(notice.calls, 0);
  assert_ok(heddle_user_event_complete(gate, HEDDLE_SYSTEM));
  sem_wait(&notice.called);
  assert_ptr_equal(notice.event, marker);
  assert_int_equal(notice.status, HEDDLE_DEPENDENCY_FAILED);
  assert_ok(heddle_event_notify(marker, take_notice, &notice));
  assert_int_equal(notice.calls, 2);
  session_close(session);
  assert_int_equal(notice.calls, 2);
}

static void fill_and_try_to_wait(void *context, heddle_event *event, heddle_status status) {
  struct notice *notice = context;
  notice->enqueued = heddle_enqueue_fill(notice->queue, notice->buffer, 0, 64 * sizeof(int),
                                         &(int){6}, sizeof(int), NULL, NULL);
  notice->waited = heddle_queue_finish(notice->queue);
  heddle_event_release(event);
  take_notice(notice, NULL, status);
}

static void a_callback_may_enqueue_and_release_but_not_wait(void **state) {
  struct session *session = *state;
  struct notice notice = {.queue = session->queue, .buffer = new_iota(session, 64)};
  sem_init(&notice.called, 0, 0);
  heddle_event *gate = new_user_event(session);
  heddle_event *added = enqueue_add(session, session->queue, notice.buffer, 1, AFTER(gate));
  assert_ok(heddle_event_notify(added, fill_and_try_to_wait, &notice));
  assert_ok(heddle_user_event_complete(gate, HEDDLE_OK));
  sem_wait(&notice.called);
  assert_int_equal(notice.status, HEDDLE_OK);
  assert_int_equal(notice.enqueued, HEDDLE_OK);
  assert_int_equal(notice.waited, HEDDLE_INVALID);
  assert_sequence(session->queue, notice.buffer, 6, 0);
}

static uint64_t now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void times_lie_in_order_on_the_monotonic_clock(void **state) {
  struct session *session = *state;
  heddle_event *gate = new_user_event(session);
  heddle_buffer *x = new_iota(session, 1024);
  heddle_times times;
  uint64_t before = now_ns();
  heddle_event *done = enqueue_add(session, session->queue, x, 1, AFTER(gate));
  assert_status(heddle_event_times(done, &times), HEDDLE_PENDING);
  assert_ok(heddle_user_event_complete(gate, HEDDLE_OK));
  assert_ok(heddle_event_wait(done, HEDDLE_FOREVER));
  assert_ok(heddle_event_times(done, &times));
  assert_in_range(times.queued_ns, before, times.started_ns);
  assert_in_range(times.ended_ns, times.started_ns, now_ns());
}

static void an_isolated_command_follows_a_failure_and_runs(void **state) {
  struct session *session = *state;
  heddle_event *gate = new_user_event(session);
  heddle_event *failing = enqueue_marker(session->queue, AFTER(gate));
  assert_ok(heddle_queue_isolate(session->queue));
  heddle_event *isolated = enqueue_marker(session->queue, NULL);
  heddle_event_release(heddle_event_retain(isolated));
  heddle_event_state seen;
  assert_ok(heddle_event_peek(isolated, &seen));
  assert_int_equal(seen, HEDDLE_EVENT_WAITING);
  assert_ok(heddle_user_event_complete(gate, HEDDLE_CANCELLED));
  assert_ok(heddle_event_wait(isolated, HEDDLE_FOREVER));
  assert_ok(heddle_event_peek(failing, &seen));
  assert_int_equal(seen, HEDDLE_EVENT_FAILED);
  assert_status(heddle_queue_finish(session->queue), HEDDLE_DEPENDENCY_FAILED);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(a_wait_list_orders_two_queues),
      TEST(a_blocked_queue_holds_up_no_other),
      TEST(a_completed_event_may_stand_in_a_wait_list),
      TEST(an_enqueued_write_reads_the_host_when_its_turn_comes),
      TEST(a_user_event_completes_once),
      TEST(a_failed_user_event_fails_what_waits_for_it),
      TEST(an_isolated_command_follows_a_failure_and_runs),
      TEST(releasing_a_pending_user_event_cancels_it),
      TEST(a_descriptor_is_readable_from_completion_on),
      TEST(commands_start_without_a_flush),
      TEST(a_callback_runs_once_with_the_status),
      TEST(a_callback_may_enqueue_and_release_but_not_wait),
      TEST(times_lie_in_order_on_the_monotonic_clock),
  };
  return fixture_run(tests, COUNT(tests), NULL);
}
