/* Buffers that are released while commands still use them. */
#include "fixture.h"

#include <stdatomic.h>

enum { ELEMENTS = 16, STEPS = 300, BACKLOG = 64 };

/* Enqueues a launch on a new buffer, and releases that. */
static void use_temporary(struct session *session, heddle_kernel *kernel,
                          const heddle_wait_list *after) {
  heddle_buffer *x = new_iota(session, ELEMENTS);
  assert_ok(heddle_set_buffer(kernel, "x", x));
  assert_ok(heddle_launch(session->queue, kernel, GRID(.extent = {ELEMENTS}), after, NULL));
  heddle_buffer_release(x);
}

static heddle_kernel *new_add(struct session *session) {
  heddle_kernel *kernel = new_kernel(session, "add");
  assert_ok(heddle_set_int(kernel, "amount", 1));
  return kernel;
}

static uint64_t buffers_in_daemon(struct session *session) {
  const heddle_daemon_info *info;
  assert_ok(heddle_daemon_query(session->connection, &info));
  uint64_t count = info->buffers;
  heddle_free(info);
  return count;
}

/* An endless kernel holds the queue until its timeout, so the loop runs as far ahead as it may. */
static void a_loop_waits_even_beside_a_pending_user_event(void **state) {
  struct session *session = *state;
  heddle_kernel *add = new_add(session);
  heddle_kernel *spin = new_kernel(session, "spin");
  new_user_event(session);
  assert_ok(heddle_set_buffer(spin, "x", new_iota(session, ELEMENTS)));
  uint64_t before = buffers_in_daemon(session);
  assert_ok(heddle_launch(session->queue, spin, GRID(.extent = {1}, .timeout_ns = 300000000), NULL,
                          NULL));
  for (int i = 0; i < STEPS; i++) {
    use_temporary(session, add, NULL);
    assert_in_range(buffers_in_daemon(session), 0, before + BACKLOG);
  }
  assert_status(heddle_queue_finish(session->queue), HEDDLE_TIMED_OUT);
}

static void a_loop_does_not_wait_for_its_own_user_event(void **state) {
  struct session *session = *state;
  heddle_kernel *add = new_add(session);
  heddle_event *gate = new_user_event(session);
  heddle_event *relay;
  assert_ok(heddle_enqueue_marker(new_queue(session, session->device), AFTER(gate), &relay));
  for (int i = 0; i < STEPS; i++)
    use_temporary(session, add, i ? NULL : AFTER(relay));
  assert_ok(heddle_user_event_complete(gate, HEDDLE_OK));
  assert_ok(heddle_queue_finish(session->queue));
}

static void a_loop_does_not_wait_for_a_stopped_job(void **state) {
  struct session *session = *state;
  heddle_kernel *add = new_add(session);
  heddle_event *stopping;
  assert_ok(heddle_set_buffer(add, "x", new_iota(session, ELEMENTS)));
  assert_ok(heddle_launch(session->queue, add, GRID(.extent = {ELEMENTS}, .stop_at_entry = 1), NULL,
                          &stopping));
  for (int i = 0; i < 2 * BACKLOG; i++)
    use_temporary(session, add, NULL);
  assert_ok(heddle_event_cancel(stopping));
  assert_status(heddle_queue_finish(session->queue), HEDDLE_CANCELLED);
}

static void count_call(void *calls) {
  ++*(atomic_int *)calls;
}

static void the_release_callback_waits_for_commands_on_slices(void **state) {
  struct session *session = *state;
  atomic_int calls = 0;
  heddle_buffer *whole = new_iota(session, ELEMENTS);
  heddle_buffer *used;
  heddle_buffer *unused;
  heddle_event *gate = new_user_event(session);
  assert_ok(heddle_buffer_slice(whole, 0, 4, NULL, &used));
  assert_ok(heddle_buffer_slice(whole, 4, 4, NULL, &unused));
  assert_ok(heddle_enqueue_fill(session->queue, used, 0, 4, "x", 1, AFTER(gate), NULL));
  heddle_buffer_release_notify(unused, count_call, &calls);
  heddle_buffer_release_notify(used, count_call, &calls);
  heddle_buffer_release_notify(whole, count_call, &calls);
  assert_int_equal(calls, 1);
  assert_ok(heddle_user_event_complete(gate, HEDDLE_OK));
  assert_ok(heddle_queue_finish(session->queue));
  assert_int_equal(calls, 3);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(a_loop_waits_even_beside_a_pending_user_event),
      TEST(a_loop_does_not_wait_for_its_own_user_event),
      TEST(a_loop_does_not_wait_for_a_stopped_job),
      TEST(the_release_callback_waits_for_commands_on_slices),
  };
  return fixture_run(tests, COUNT(tests), NULL);
}
