/* Several devices: the CPU in two partitions, and any GPU beside them. */
#include "fixture.h"

static uint32_t device_count(struct session *session) {
  uint32_t count;
  assert_ok(heddle_device_count(session->connection, &count));
  assert_true(count >= 2);
  return count;
}

static void devices_are_numbered_and_described(void **state) {
  struct session *session = *state;
  uint32_t count = device_count(session);
  const heddle_device_info *info;
  for (uint32_t id = 0; id < count; id++) {
    assert_ok(heddle_device_get(session->connection, id, &info));
    assert_int_equal(info->id, id);
    assert_true(info->name[0] && info->compute_units && info->max_group_size);
    assert_in_range(info->max_buffer_bytes, 1, info->memory_bytes);
  }
  assert_status(heddle_device_get(session->connection, count, &info), HEDDLE_NOT_FOUND);
  heddle_queue_options options =
      HEDDLE_OPTIONS(heddle_queue_options, .devices = only_device(&count));
  heddle_queue *queue;
  assert_status(heddle_queue_create(session->connection, &options, &queue), HEDDLE_NOT_FOUND);
}

static void a_buffer_follows_its_jobs_from_device_to_device(void **state) {
  struct session *session = *state;
  uint32_t count = device_count(session);
  heddle_buffer *x = new_iota(session, 1024);
  heddle_event *previous;
  assert_ok(heddle_enqueue_marker(session->queue, NULL, &previous));
  for (uint32_t step = 0; step < 3 * count; step++)
    previous = enqueue_add(session, new_queue(session, step % count), x, 1, AFTER(previous));
  assert_ok(heddle_event_wait(previous, HEDDLE_FOREVER));
  assert_sequence(session->queue, x, 3 * (int)count, 1);
}

static void a_queue_on_all_devices_gives_the_same_result(void **state) {
  struct session *session = *state;
  heddle_queue_options options =
      HEDDLE_OPTIONS(heddle_queue_options, .devices = {.placement = HEDDLE_PLACE_ALL},
                     .priority = HEDDLE_PRIORITY_HIGH);
  heddle_queue *queue;
  assert_ok(heddle_queue_create(session->connection, &options, &queue));
  heddle_buffer *x = new_iota(session, 1 << 16);
  heddle_event *done = enqueue_add(session, queue, x, 9, NULL);
  assert_sequence(queue, x, 9, 1);
  const heddle_job_info *job;
  assert_ok(heddle_event_job(done, &job));
  uint64_t groups = 0;
  for (uint32_t i = 0; i < job->share_count; i++)
    groups += job->shares[i]->groups;
  assert_int_equal(groups, job->groups);
  assert_int_equal(job->priority, HEDDLE_PRIORITY_HIGH);
  heddle_free(job);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(devices_are_numbered_and_described),
      TEST(a_buffer_follows_its_jobs_from_device_to_device),
      TEST(a_queue_on_all_devices_gives_the_same_result),
  };
  return fixture_run(tests, COUNT(tests), "2");
}
