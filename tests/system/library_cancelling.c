/* Ending a kernel that will not stop damages only what that kernel may write. */
#include "fixture.h"

enum { INTS = 1024, BYTES = INTS * sizeof(int) };

static heddle_status wait_for(heddle_event *event) {
  return heddle_event_wait(event, HEDDLE_FOREVER);
}

static heddle_buffer *slice_of(heddle_buffer *parent, uint64_t offset) {
  heddle_buffer *slice;
  assert_ok(heddle_buffer_slice(parent, offset, BYTES, NULL, &slice));
  return slice;
}

static void assert_damaged(heddle_queue *queue, heddle_buffer *buffer) {
  int value;
  assert_status(heddle_read(queue, buffer, 0, sizeof value, &value), HEDDLE_DAMAGED);
}

static void cancelling_spares_sibling_slices_and_other_buffers(void **state) {
  struct session *session = *state;
  heddle_queue *queue = session->queue;
  heddle_buffer *parent = new_buffer(session, (uint64_t)3 * BYTES, NULL);
  heddle_buffer *other = new_iota(session, INTS);
  enqueue_add(session, queue, slice_of(parent, 0), 5, NULL);
  enqueue_add(session, queue, slice_of(parent, (uint64_t)2 * BYTES), 6, NULL);
  enqueue_add(session, queue, slice_of(parent, BYTES), 0, NULL);
  assert_ok(wait_for(enqueue_add(session, queue, other, 7, NULL)));
  heddle_event *spinning = enqueue_one(session, queue, "spin", slice_of(parent, BYTES));
  wait_until_running(spinning);
  assert_ok(heddle_event_cancel(spinning));
  assert_status(wait_for(spinning), HEDDLE_CANCELLED);

  assert_sequence(queue, slice_of(parent, 0), 5, 0);
  assert_sequence(queue, slice_of(parent, (uint64_t)2 * BYTES), 6, 0);
  assert_sequence(queue, other, 7, 1);
  assert_damaged(queue, slice_of(parent, BYTES));
}

static void a_timeout_spares_the_results_of_earlier_jobs(void **state) {
  struct session *session = *state;
  heddle_buffer *earlier = new_iota(session, INTS);
  heddle_kernel *spin = new_kernel(session, "spin");
  heddle_event *done;
  enqueue_add(session, session->queue, earlier, 1, NULL);
  assert_ok(heddle_set_buffer(spin, "x", new_buffer(session, BYTES, NULL)));
  assert_ok(heddle_launch(session->queue, spin, GRID(.extent = {1}, .timeout_ns = 100000000), NULL,
                          &done));
  assert_status(wait_for(done), HEDDLE_TIMED_OUT);
  assert_sequence(session->queue, earlier, 1, 1);
}

/* A kernel that has always been short shares a turn with the commands before and after it. */
static void cancelling_spares_the_commands_around_the_kernel(void **state) {
  struct session *session = *state;
  heddle_queue *queue = session->queue;
  heddle_buffer *before = new_iota(session, INTS);
  heddle_buffer *after = new_iota(session, INTS);
  heddle_buffer *ones = new_buffer(session, 2 * sizeof(int), (int[]){1, 1});
  for (int i = 0; i < 4; i++) {
    assert_ok(wait_for(enqueue_one(session, queue, "spin", ones)));
    assert_ok(wait_for(enqueue_add(session, queue, after, 1, NULL)));
  }

  heddle_event *gate = new_user_event(session);
  heddle_event *first = enqueue_add(session, queue, before, 1, AFTER(gate));
  heddle_event *spinning = enqueue_one(session, queue, "spin", new_buffer(session, BYTES, NULL));
  heddle_event *last = enqueue_add(session, queue, after, 1, NULL);
  assert_ok(heddle_user_event_complete(gate, HEDDLE_OK));
  wait_until_running(spinning);
  assert_ok(heddle_event_cancel(spinning));
  assert_status(wait_for(last), HEDDLE_DEPENDENCY_FAILED);
  assert_status(wait_for(spinning), HEDDLE_CANCELLED);
  assert_ok(wait_for(first));
  assert_sequence(queue, before, 1, 1);
  assert_sequence(queue, after, 4, 1);
}

static void cancelling_a_later_command_lets_the_running_one_finish(void **state) {
  struct session *session = *state;
  heddle_queue *queue = session->queue;
  const struct path source = build_path("tests/system/kernels/scheduling.cl");
  heddle_program *program;
  heddle_kernel *dawdle;
  heddle_event *running;
  heddle_buffer *rounds = new_buffer(session, sizeof(int), NULL);
  heddle_buffer *visits = new_buffer(session, sizeof(int), NULL);
  heddle_buffer *x = new_iota(session, INTS);
  assert_ok(heddle_program_open(session->connection, source.text, &program));
  assert_ok(heddle_kernel_create(program, "dawdle", &dawdle));
  assert_ok(heddle_set_buffer(dawdle, "rounds", rounds));
  assert_ok(heddle_set_buffer(dawdle, "visits", visits));
  assert_ok(heddle_set_buffer(dawdle, "y", new_buffer(session, sizeof(int), NULL)));
  for (int i = 0; i < 4; i++) {
    assert_ok(heddle_launch(queue, dawdle, GRID(.extent = {1}), NULL, NULL));
    assert_ok(wait_for(enqueue_add(session, queue, x, 1, NULL)));
  }

  /* These rounds outlast the grace of a cancelled command. */
  assert_ok(heddle_write(queue, rounds, 0, sizeof(int), &(int){INT32_MAX}));
  heddle_event *gate = new_user_event(session);
  assert_ok(heddle_launch(queue, dawdle, GRID(.extent = {1}), AFTER(gate), &running));
  heddle_event *later = enqueue_add(session, queue, x, 1, NULL);
  assert_ok(heddle_user_event_complete(gate, HEDDLE_OK));
  wait_until_running(running);
  assert_ok(heddle_event_cancel(later));
  assert_ok(wait_for(running));
  (void)wait_for(later);
  assert_sequence(queue, visits, 5, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(cancelling_spares_sibling_slices_and_other_buffers),
      TEST(a_timeout_spares_the_results_of_earlier_jobs),
      TEST(cancelling_spares_the_commands_around_the_kernel),
      TEST(cancelling_a_later_command_lets_the_running_one_finish),
  };
  return fixture_run(tests, COUNT(tests), NULL);
}
