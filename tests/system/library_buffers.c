/* Buffers, slices and maps. */
#include "fixture.h"

#include <string.h>

static heddle_buffer *new_slice(heddle_buffer *parent, uint64_t offset, uint64_t bytes) {
  heddle_buffer *slice;
  assert_ok(heddle_buffer_slice(parent, offset, bytes, NULL, &slice));
  return slice;
}

/* The fewest ints at which a kernel's slice may start. */
static size_t aligned_ints(struct session *session) {
  const heddle_device_info *device;
  assert_ok(heddle_device_get(session->connection, session->device, &device));
  return device->slice_alignment / sizeof(int);
}

static void new_buffers_are_zeroed_even_where_old_ones_were(void **state) {
  struct session *session = *state;
  for (int round = 0; round < 4; round++) {
    heddle_buffer *x = new_buffer(session, 1024 * sizeof(int), NULL);
    enqueue_add(session, session->queue, x, 5, NULL);
    assert_sequence(session->queue, x, 5, 0);
    heddle_buffer_release(x);
  }
  assert_sequence(session->queue, new_buffer(session, 1024 * sizeof(int), NULL), 0, 0);
}

static void impossible_sizes_are_refused(void **state) {
  struct session *session = *state;
  heddle_buffer *buffer = NULL;
  assert_status(heddle_buffer_create(session->connection, 0, NULL, &buffer), HEDDLE_INVALID);
  assert_int_not_equal(heddle_buffer_create(session->connection, UINT64_MAX, NULL, &buffer),
                       HEDDLE_OK);
  assert_null(buffer);

  heddle_buffer *x = new_iota(session, 4);
  int host[8];
  void *mapped;
  assert_status(heddle_buffer_slice(x, 8, 9, NULL, &buffer), HEDDLE_INVALID);
  assert_status(heddle_buffer_slice(x, UINT64_MAX, 2, NULL, &buffer), HEDDLE_INVALID);
  assert_status(heddle_read(session->queue, x, 4, 16, host), HEDDLE_INVALID);
  assert_status(heddle_write(session->queue, x, UINT64_MAX - 3, 8, host), HEDDLE_INVALID);
  assert_status(heddle_map(session->queue, x, 0, 17, HEDDLE_MAP_READ, &mapped), HEDDLE_INVALID);
  assert_sequence(session->queue, x, 0, 1);
}

static void a_partial_write_keeps_what_a_kernel_wrote(void **state) {
  struct session *session = *state;
  heddle_buffer *x = new_iota(session, 4);
  enqueue_add(session, session->queue, x, 10, NULL);
  assert_ok(heddle_write(session->queue, x, sizeof(int), sizeof(int), &(int){-1}));
  enqueue_add(session, session->queue, x, 10, NULL);
  int part[2];
  assert_ok(heddle_read(session->queue, x, sizeof(int), sizeof part, part));
  assert_memory_equal(part, ((int[]){9, 22}), sizeof part);
  assert_holds(session->queue, x, (int[]){20, 9, 22, 23});
}

static void a_large_buffer_of_odd_size_goes_there_and_back(void **state) {
  struct session *session = *state;
  heddle_buffer *x = new_iota(session, (size_t)64 * 160001);
  assert_ok(heddle_enqueue_prefetch(session->queue, x, NULL, NULL));
  enqueue_add(session, session->queue, x, 3, NULL);
  assert_sequence(session->queue, x, 3, 1);
}

static void overlapping_slices_share_their_bytes(void **state) {
  struct session *session = *state;
  size_t third = aligned_ints(session);
  size_t bytes = third * sizeof(int);
  heddle_buffer *x = new_iota(session, 3 * third);
  heddle_buffer *back = new_slice(x, bytes, 2 * bytes);
  enqueue_add(session, session->queue, new_slice(x, 0, 2 * bytes), 100, NULL);
  enqueue_add(session, session->queue, back, 1000, NULL);
  assert_sequence(session->queue, new_slice(x, 0, bytes), 100, 1);
  assert_sequence(session->queue, new_slice(back, 0, bytes), (int)third + 1100, 1);
  assert_sequence(session->queue, new_slice(back, bytes, bytes), 2 * (int)third + 1000, 1);
}

static void one_buffer_may_be_two_arguments(void **state) {
  struct session *session = *state;
  heddle_kernel *kernel = new_kernel(session, "write_then_read");
  heddle_buffer *x = new_iota(session, 64);
  assert_ok(heddle_set_buffer(kernel, "first", x));
  assert_ok(heddle_set_buffer(kernel, "second", new_slice(x, 0, 64 * sizeof(int))));
  assert_ok(heddle_launch(session->queue, kernel, GRID(.extent = {64}), NULL, NULL));
  assert_sequence(session->queue, x, 8, 0);
}

static void a_slice_outlives_its_parent(void **state) {
  struct session *session = *state;
  size_t half = aligned_ints(session);
  heddle_buffer *x = new_iota(session, 2 * half);
  heddle_buffer *back = new_slice(x, half * sizeof(int), half * sizeof(int));
  heddle_buffer_release(x);
  enqueue_add(session, session->queue, back, 1, NULL);
  assert_sequence(session->queue, back, (int)half + 1, 1);
}

static void only_the_host_takes_a_misaligned_slice(void **state) {
  struct session *session = *state;
  const struct __attribute__((packed)) {
    short gap;
    int values[4];
  } data = {.values = {1, 2, 3, 4}};
  heddle_buffer *slice =
      new_slice(new_buffer(session, sizeof data, &data), sizeof data.gap, sizeof data.values);
  heddle_kernel *kernel = new_kernel(session, "add");
  assert_ok(heddle_set_int(kernel, "amount", 1));
  heddle_status status = heddle_set_buffer(kernel, "x", slice);
  if (status == HEDDLE_OK)
    status = heddle_launch(session->queue, kernel, GRID(.extent = {4}), NULL, NULL);
  assert_status(status, HEDDLE_INVALID);
  assert_sequence(session->queue, slice, 1, 1);
}

static void maps_carry_data_both_ways(void **state) {
  struct session *session = *state;
  heddle_queue *queue = session->queue;
  heddle_buffer *x = new_iota(session, 4);
  int *host;
  enqueue_add(session, queue, x, 10, NULL);
  assert_ok(heddle_map(queue, x, 4, 8, HEDDLE_MAP_WRITE, (void **)&host));
  host[0] += host[1];
  assert_ok(heddle_unmap(queue, x, host));
  enqueue_add(session, queue, x, 10, NULL);
  assert_ok(heddle_map(queue, x, 0, 16, HEDDLE_MAP_READ, (void **)&host));
  assert_memory_equal(host, ((int[]){20, 33, 22, 23}), 16);
  assert_ok(heddle_unmap(queue, x, host));
}

static void a_discarding_map_keeps_the_bytes_outside_it(void **state) {
  struct session *session = *state;
  heddle_buffer *x = new_iota(session, 4);
  void *host;
  enqueue_add(session, session->queue, x, 10, NULL);
  assert_ok(heddle_map(session->queue, x, 4, 8, HEDDLE_MAP_DISCARD, &host));
  memset(host, 0, 8);
  assert_ok(heddle_unmap(session->queue, x, host));
  enqueue_add(session, session->queue, x, 10, NULL);
  assert_holds(session->queue, x, (int[]){20, 10, 10, 23});
}

static void an_enqueued_map_waits_for_its_turn(void **state) {
  struct session *session = *state;
  heddle_buffer *x = new_iota(session, 4);
  heddle_event *gate = new_user_event(session);
  heddle_event *mapped;
  heddle_event *unmapped;
  int *host;
  enqueue_add(session, session->queue, x, 10, AFTER(gate));
  assert_ok(heddle_enqueue_map(session->queue, x, 0, 16, HEDDLE_MAP_WRITE, (void **)&host, NULL,
                               &mapped));
  assert_status(heddle_event_poll(mapped), HEDDLE_PENDING);
  assert_ok(heddle_user_event_complete(gate, HEDDLE_OK));
  assert_ok(heddle_event_wait(mapped, HEDDLE_FOREVER));
  host[3] *= 2;
  assert_ok(heddle_enqueue_unmap(session->queue, x, host, NULL, &unmapped));
  heddle_queue *other = new_queue(session, session->device);
  enqueue_add(session, other, x, 1, AFTER(unmapped));
  assert_holds(other, x, (int[]){11, 12, 13, 27});
}

static void a_mapped_buffer_cannot_be_launched_on(void **state) {
  struct session *session = *state;
  heddle_kernel *kernel = new_kernel(session, "add");
  heddle_buffer *x = new_iota(session, 4);
  char *host;
  assert_ok(heddle_set_buffer(kernel, "x", x));
  assert_ok(heddle_set_int(kernel, "amount", 1));
  assert_ok(heddle_map(session->queue, x, 0, 16, HEDDLE_MAP_WRITE, (void **)&host));
  assert_refused(heddle_launch(session->queue, kernel, GRID(.extent = {4}), NULL, NULL),
                 HEDDLE_INVALID, "mapped");
  assert_status(heddle_unmap(session->queue, x, host + 1), HEDDLE_INVALID);
  assert_ok(heddle_unmap(session->queue, x, host));
  assert_status(heddle_unmap(session->queue, x, host), HEDDLE_INVALID);
  assert_ok(heddle_launch(session->queue, kernel, GRID(.extent = {4}), NULL, NULL));
  assert_sequence(session->queue, x, 1, 1);
}

static void pending_commands_keep_what_was_released(void **state) {
  struct session *session = *state;
  heddle_queue *queue = new_queue(session, session->device);
  heddle_event *gate = new_user_event(session);
  heddle_buffer *x = new_iota(session, 4);
  heddle_event *done;
  int host[4];
  heddle_event_release(enqueue_add(session, queue, x, 1, AFTER(gate)));
  assert_ok(heddle_enqueue_read(queue, x, REGION(.width = 16), host, NULL, NULL, &done));
  heddle_buffer_release(x);
  heddle_program_release(session->program);
  heddle_queue_release(queue);
  assert_ok(heddle_user_event_complete(gate, HEDDLE_OK));
  assert_ok(heddle_event_wait(done, HEDDLE_FOREVER));
  assert_memory_equal(host, ((int[]){1, 2, 3, 4}), sizeof host);
}

static uint64_t bytes_moved(struct session *session) {
  const heddle_daemon_info *info;
  assert_ok(heddle_queue_finish(session->queue));
  assert_ok(heddle_daemon_query(session->connection, &info));
  uint64_t moved = info->uploaded_bytes + info->downloaded_bytes;
  heddle_free(info);
  return moved;
}

static void data_moves_only_when_it_must(void **state) {
  struct session *session = *state;
  const heddle_device_info *device;
  assert_ok(heddle_device_get(session->connection, session->device, &device));
  uint64_t before = bytes_moved(session);
  heddle_buffer *x = new_iota(session, 1024);
  for (int i = 0; i < 5; i++)
    assert_ok(heddle_event_wait(enqueue_add(session, session->queue, x, 1, NULL), HEDDLE_FOREVER));
  assert_sequence(session->queue, x, 5, 1);
  assert_sequence(session->queue, x, 5, 1);
  assert_int_equal(bytes_moved(session) - before,
                   device->shares_memory ? 0 : sizeof(int) * 1024 * 2);
}

static void an_unmap_takes_what_earlier_commands_put_there(void **state) {
  enum { INTS = 100000 };
  struct session *session = *state;
  heddle_buffer *source = new_iota(session, INTS);
  heddle_buffer *target = new_buffer(session, INTS * sizeof(int), NULL);
  heddle_event *gate = new_user_event(session);
  void *host;
  assert_ok(heddle_enqueue_map(session->queue, target, 0, INTS * sizeof(int), HEDDLE_MAP_DISCARD,
                               &host, AFTER(gate), NULL));
  assert_ok(heddle_enqueue_read(session->queue, source, REGION(.width = INTS * sizeof(int)), host,
                                NULL, NULL, NULL));
  assert_ok(heddle_unmap(session->queue, target, host));
  enqueue_add(session, session->queue, target, 2, NULL);
  assert_ok(heddle_user_event_complete(gate, HEDDLE_OK));
  assert_sequence(session->queue, target, 2, 1);
}

static void a_read_leaves_alone_what_is_mapped_for_writing(void **state) {
  struct session *session = *state;
  heddle_buffer *x = new_iota(session, 4);
  const int expected[] = {0, -1, 2, 3};
  void *host;
  assert_ok(heddle_map(session->queue, x, sizeof(int), sizeof(int), HEDDLE_MAP_WRITE, &host));
  *(int *)host = -1;
  assert_holds(session->queue, x, expected);
  assert_ok(heddle_unmap(session->queue, x, host));
  assert_holds(session->queue, x, expected);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(new_buffers_are_zeroed_even_where_old_ones_were),
      TEST(impossible_sizes_are_refused),
      TEST(a_partial_write_keeps_what_a_kernel_wrote),
      TEST(a_large_buffer_of_odd_size_goes_there_and_back),
      TEST(overlapping_slices_share_their_bytes),
      TEST(one_buffer_may_be_two_arguments),
      TEST(a_slice_outlives_its_parent),
      TEST(only_the_host_takes_a_misaligned_slice),
      TEST(maps_carry_data_both_ways),
      TEST(a_discarding_map_keeps_the_bytes_outside_it),
      TEST(an_enqueued_map_waits_for_its_turn),
      TEST(an_unmap_takes_what_earlier_commands_put_there),
      TEST(a_read_leaves_alone_what_is_mapped_for_writing),
      TEST(a_mapped_buffer_cannot_be_launched_on),
      TEST(pending_commands_keep_what_was_released),
      TEST(data_moves_only_when_it_must),
  };
  return fixture_run(tests, COUNT(tests), NULL);
}
