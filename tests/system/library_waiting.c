/* Waiting and hanging up, where the library's thread and the program's share one stream. */
#include "fixture.h"

#include <poll.h>
#include <pthread.h>
#include <semaphore.h>

enum { ELEMENTS = 16, QUICK_WAITS = 200 };

static heddle_connection *connect_without_output(void) {
  heddle_connect_options options =
      HEDDLE_OPTIONS(heddle_connect_options, .url = test_daemon.url.text);
  heddle_connection *connection;
  assert_ok(heddle_connect(&options, &connection));
  return connection;
}

static void hanging_up_just_after_a_reply_returns(void **state) {
  (void)state;
  for (int i = 0; i < 500; i++) {
    heddle_connection *connection = connect_without_output();
    assert_status(heddle_kept_remove(connection, "absent"), HEDDLE_NOT_FOUND);
    heddle_disconnect(connection);
  }
}

static void an_unmap_just_before_hanging_up_arrives(void **state) {
  struct session *session = *state;
  for (int round = 0; round < 50; round++) {
    heddle_connection *connection = connect_without_output();
    heddle_queue *queue;
    heddle_buffer *buffer;
    int *values;
    assert_ok(heddle_queue_create(connection, NULL, &queue));
    assert_ok(heddle_buffer_create(connection, ELEMENTS * sizeof *values, NULL, &buffer));
    assert_ok(heddle_kept_put(buffer, "left"));
    assert_ok(heddle_map(queue, buffer, 0, ELEMENTS * sizeof *values, HEDDLE_MAP_DISCARD,
                         (void **)&values));
    for (int i = 0; i < ELEMENTS; i++)
      values[i] = round + i;
    assert_ok(heddle_unmap(queue, buffer, values));
    heddle_disconnect(connection);

    assert_ok(heddle_kept_open(session->connection, "left", &buffer));
    assert_sequence(session->queue, buffer, round, 1);
  }
  assert_ok(heddle_kept_remove(session->connection, "left"));
}

struct caller {
  sem_t called;
  pthread_t thread;
};

static void note_caller(void *context, heddle_event *event, heddle_status status) {
  struct caller *caller = context;
  (void)event, (void)status;
  caller->thread = pthread_self();
  sem_post(&caller->called);
}

/* After these, the waiting thread is reading its own replies. */
static void wait_quickly_many_times(heddle_queue *queue) {
  for (int i = 0; i < QUICK_WAITS; i++) {
    assert_ok(heddle_enqueue_marker(queue, NULL, NULL));
    assert_ok(heddle_queue_finish(queue));
  }
}

static void events_complete_unattended_after_a_run_of_quick_waits(void **state) {
  (void)state;
  heddle_connection *connection = connect_without_output();
  heddle_queue *queue;
  heddle_event *event;
  assert_ok(heddle_queue_create(connection, NULL, &queue));

  wait_quickly_many_times(queue);
  struct pollfd readable = {.events = POLLIN};
  assert_ok(heddle_enqueue_marker(queue, NULL, &event));
  assert_ok(heddle_event_descriptor(event, &readable.fd));
  assert_int_equal(poll(&readable, 1, -1), 1);
  assert_ok(heddle_event_poll(event));

  wait_quickly_many_times(queue);
  struct caller caller;
  heddle_event *gate;
  sem_init(&caller.called, 0, 0);
  assert_ok(heddle_user_event_create(connection, &gate));
  assert_ok(heddle_enqueue_marker(queue, AFTER(gate), &event));
  assert_ok(heddle_event_notify(event, note_caller, &caller));
  assert_ok(heddle_user_event_complete(gate, HEDDLE_OK));
  assert_ok(heddle_queue_finish(queue));
  sem_wait(&caller.called);
  assert_false(pthread_equal(caller.thread, pthread_self()));
  heddle_disconnect(connection);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(hanging_up_just_after_a_reply_returns),
      TEST(an_unmap_just_before_hanging_up_arrives),
      TEST(events_complete_unattended_after_a_run_of_quick_waits),
  };
  return fixture_run(tests, COUNT(tests), NULL);
}
