/* The host's part in a queue: visits, and user events that it withdraws. */
#include "fixture.h"

enum { ELEMENTS = 16 };

static void double_all(void *context, void *bytes) {
  (void)context;
  for (int *value = bytes; value < (int *)bytes + ELEMENTS; value++)
    *value *= 2;
}

static void a_visit_runs_between_two_launches(void **state) {
  struct session *session = *state;
  heddle_buffer *x = new_iota(session, ELEMENTS);
  enqueue_add(session, session->queue, x, 1, NULL);
  assert_ok(heddle_enqueue_visit(session->queue, x, 0, ELEMENTS * sizeof(int), HEDDLE_MAP_WRITE,
                                 double_all, NULL, NULL, NULL));
  enqueue_add(session, session->queue, x, 5, NULL);
  assert_sequence(session->queue, x, 7, 2);
  assert_refused(heddle_enqueue_visit(session->queue, x, 1, ELEMENTS * sizeof(int), HEDDLE_MAP_READ,
                                      double_all, NULL, NULL, NULL),
                 HEDDLE_INVALID, "past the end");
}

static void a_withdrawn_event_spares_the_commands_enqueued_later(void **state) {
  struct session *session = *state;
  heddle_queue *other = new_queue(session, session->device);
  heddle_buffer *x = new_iota(session, ELEMENTS);
  heddle_event *gate = new_user_event(session);
  heddle_event *waiting = enqueue_add(session, session->queue, x, 100, AFTER(gate));
  heddle_event *follower = enqueue_add(session, session->queue, x, 200, NULL);
  heddle_event *elsewhere = enqueue_add(session, other, x, 400, AFTER(follower));
  size_t behind;
  assert_ok(heddle_user_event_withdraw(gate, &behind));
  assert_int_equal(behind, 1);
  heddle_event *late = enqueue_add(session, other, x, 800, AFTER(waiting));
  enqueue_add(session, session->queue, x, 1, NULL);
  enqueue_add(session, other, x, 2, NULL);
  assert_ok(heddle_queue_finish(session->queue));
  assert_ok(heddle_queue_finish(other));
  assert_sequence(other, x, 3, 1);
  heddle_event *ended[] = {waiting, follower, elsewhere, late};
  for (size_t i = 0; i < COUNT(ended); i++)
    assert_status(heddle_event_poll(ended[i]), HEDDLE_DEPENDENCY_FAILED);
}

static void a_withdrawn_event_hides_no_earlier_failure(void **state) {
  struct session *session = *state;
  heddle_event *gate = new_user_event(session);
  heddle_event *endless = enqueue_one(session, session->queue, "spin", new_iota(session, 2));
  heddle_event *waiting =
      enqueue_add(session, session->queue, new_iota(session, 2), 1, AFTER(gate));
  assert_ok(heddle_user_event_withdraw(gate, NULL));
  assert_ok(heddle_event_cancel(endless));
  assert_status(heddle_event_wait(waiting, HEDDLE_FOREVER), HEDDLE_DEPENDENCY_FAILED);
  assert_status(heddle_queue_finish(session->queue), HEDDLE_CANCELLED);
  assert_ok(heddle_queue_finish(session->queue));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(a_visit_runs_between_two_launches),
      TEST(a_withdrawn_event_spares_the_commands_enqueued_later),
      TEST(a_withdrawn_event_hides_no_earlier_failure),
  };
  return fixture_run(tests, COUNT(tests), NULL);
}
