/* Resumable jobs among a connection's queues and events. */
#include "fixture.h"

enum { ELEMENTS = 16 };

static heddle_event *enqueue_stopping_add(struct session *session, heddle_queue *queue,
                                          heddle_buffer *x, int amount, const char *breakpoint) {
  heddle_kernel *kernel = new_kernel(session, "add");
  heddle_event *event;
  assert_ok(heddle_set_buffer(kernel, "x", x));
  assert_ok(heddle_set_int(kernel, "amount", amount));
  assert_ok(heddle_launch(
      queue, kernel,
      GRID(.extent = {ELEMENTS}, .local = {4}, .breakpoints = &breakpoint, .breakpoint_count = 1),
      NULL, &event));
  return event;
}

static void await_stop(heddle_event *event, heddle_stop_reason reason) {
  const heddle_job_info *info;
  assert_ok(heddle_event_wait_stop(event, &info));
  assert_int_equal(info->state, HEDDLE_JOB_STOPPED);
  assert_int_equal(info->stop->reason, reason);
  heddle_free(info);
}

static void run_to_end(struct session *session, heddle_event *event) {
  assert_ok(
      heddle_breakpoint_delete(session->connection, job_of(event), HEDDLE_ALL_BREAKPOINTS, NULL));
  assert_ok(heddle_threads_move(session->connection, job_of(event), HEDDLE_CONTINUE, NULL, NULL));
  assert_ok(heddle_event_wait(event, HEDDLE_FOREVER));
}

static void other_queues_go_on_and_its_own_waits(void **state) {
  struct session *session = *state;
  heddle_queue *other = new_queue(session, session->device);
  heddle_buffer *x = new_iota(session, ELEMENTS);
  heddle_buffer *y = new_iota(session, ELEMENTS);
  heddle_event *stopped = enqueue_stopping_add(session, session->queue, x, 1, "add");
  heddle_event *behind = enqueue_add(session, session->queue, x, 10, NULL);
  await_stop(stopped, HEDDLE_STOP_BREAKPOINT);
  enqueue_add(session, other, y, 5, NULL);
  assert_sequence(other, y, 5, 1);
  assert_status(heddle_event_poll(behind), HEDDLE_PENDING);
  run_to_end(session, stopped);
  assert_sequence(session->queue, x, 11, 1);
}

static void one_that_is_cancelled_or_refused_spares_another_in_its_worker(void **state) {
  struct session *session = *state;
  heddle_buffer *x = new_iota(session, ELEMENTS);
  heddle_event *spared = enqueue_stopping_add(session, session->queue, x, 1, "add");
  heddle_event *cancelled = enqueue_stopping_add(session, new_queue(session, session->device),
                                                 new_iota(session, ELEMENTS), 1, "add");
  await_stop(spared, HEDDLE_STOP_BREAKPOINT);
  await_stop(cancelled, HEDDLE_STOP_BREAKPOINT);
  assert_ok(heddle_job_cancel(session->connection, job_of(cancelled)));
  assert_status(heddle_event_wait(cancelled, HEDDLE_FOREVER), HEDDLE_CANCELLED);
  heddle_event *refused = enqueue_stopping_add(session, new_queue(session, session->device),
                                               new_iota(session, ELEMENTS), 1, "add if nonesuch");
  assert_refused(heddle_event_wait(refused, HEDDLE_FOREVER), HEDDLE_INVALID, "nonesuch");
  run_to_end(session, spared);
  assert_sequence(session->queue, x, 1, 1);
}

static void a_queued_job_that_is_paused_stops_at_its_entry(void **state) {
  struct session *session = *state;
  heddle_buffer *x = new_iota(session, ELEMENTS);
  heddle_event *gate = new_user_event(session);
  enqueue_add(session, session->queue, x, 1, AFTER(gate));
  heddle_event *paused = enqueue_add(session, session->queue, x, 10, NULL);
  enqueue_add(session, session->queue, x, 100, NULL);
  assert_refused(heddle_breakpoint_add(session->connection, job_of(paused), "add", NULL),
                 HEDDLE_INVALID, "not resumable");
  assert_ok(heddle_job_pause(session->connection, job_of(paused)));
  assert_ok(heddle_user_event_complete(gate, HEDDLE_OK));
  await_stop(paused, HEDDLE_STOP_ENTRY);

  const heddle_value_list *values;
  assert_ok(heddle_thread_evaluate(session->connection, job_of(paused), 0, 0, "x[7]", &values));
  assert_int_equal(values->items[0]->cell->integer, 8);
  heddle_free(values);
  run_to_end(session, paused);
  assert_sequence(session->queue, x, 111, 1);
}

static void a_user_can_have_only_so_many(void **state) {
  enum { LIMIT = 64 };
  struct session *session = *state;
  heddle_buffer *x = new_iota(session, ELEMENTS);
  heddle_event *events[LIMIT + 1];
  /* All but the first wait for its buffer. */
  for (int i = 0; i <= LIMIT; i++)
    events[i] = enqueue_stopping_add(session, new_queue(session, session->device), x, 1, "add");
  assert_refused(heddle_event_wait(events[LIMIT], HEDDLE_FOREVER), HEDDLE_LIMIT,
                 "64 resumable jobs");
  for (int i = LIMIT - 1; i >= 0; i--) {
    assert_ok(heddle_job_cancel(session->connection, job_of(events[i])));
    assert_status(heddle_event_wait(events[i], HEDDLE_FOREVER), HEDDLE_CANCELLED);
  }
  await_stop(enqueue_stopping_add(session, session->queue, new_iota(session, ELEMENTS), 1, "add"),
             HEDDLE_STOP_BREAKPOINT);
}

static void a_grid_past_the_limit_is_refused(void **state) {
  struct session *session = *state;
  heddle_kernel *kernel = new_kernel(session, "say");
  heddle_event *event;
  assert_ok(heddle_set_int(kernel, "number", 1));
  assert_ok(heddle_launch(session->queue, kernel,
                          GRID(.extent = {1 << 20, 1 << 20, 2}, .local = {1, 1, 1}, .resumable = 1),
                          NULL, &event));
  assert_refused(heddle_event_wait(event, HEDDLE_FOREVER), HEDDLE_LIMIT, "2^40");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(other_queues_go_on_and_its_own_waits),
      TEST(one_that_is_cancelled_or_refused_spares_another_in_its_worker),
      TEST(a_queued_job_that_is_paused_stops_at_its_entry),
      TEST(a_user_can_have_only_so_many),
      TEST(a_grid_past_the_limit_is_refused),
  };
  return fixture_run(tests, COUNT(tests), NULL);
}
