/* Rectangles, copies and fills, against a model that moves one byte at a time. */
#include "fixture.h"

#include <string.h>

enum { BYTES = 4096, INTS = BYTES / sizeof(int) };

struct modelled {
  heddle_buffer *buffer;
  union {
    uint8_t bytes[BYTES];
    int ints[INTS];
  };
};

/* Leaves the newest copy on the device. */
static void add_to(struct session *session, struct modelled *model, int amount) {
  heddle_event_release(enqueue_add(session, session->queue, model->buffer, amount, NULL));
  for (size_t i = 0; i < INTS; i++)
    model->ints[i] = (int)((unsigned)model->ints[i] + (unsigned)amount);
}

static void model_open(struct session *session, struct modelled *model, unsigned seed) {
  for (unsigned i = 0; i < BYTES; i++)
    model->bytes[i] = (uint8_t)((i + seed) * 2654435761U >> 24);
  model->buffer = new_buffer(session, BYTES, model->bytes);
  add_to(session, model, 1);
}

static uint64_t or_else(uint64_t value, uint64_t fallback) {
  return value ? value : fallback;
}

static uint64_t place(const heddle_region *region, uint64_t x, uint64_t y, uint64_t z) {
  uint64_t row = or_else(region->row_pitch, region->width);
  uint64_t slice = or_else(region->slice_pitch, row * or_else(region->height, 1));
  return region->offset + z * slice + y * row + x;
}

static void model_copy(const uint8_t *source, const heddle_region *from, uint8_t *target,
                       const heddle_region *to) {
  for (uint64_t z = 0; z < or_else(from->depth, 1); z++)
    for (uint64_t y = 0; y < or_else(from->height, 1); y++)
      for (uint64_t x = 0; x < from->width; x++)
        target[place(to, x, y, z)] = source[place(from, x, y, z)];
}

static const heddle_region box = {
    .offset = 13, .width = 7, .height = 5, .depth = 3, .row_pitch = 11, .slice_pitch = 66};
static const heddle_region spread_box = {
    .offset = 1001, .width = 7, .height = 5, .depth = 3, .row_pitch = 32, .slice_pitch = 320};
static const heddle_region packed_box = {.width = 7, .height = 5, .depth = 3};

static void a_box_is_read(void **state) {
  struct session *session = *state;
  struct modelled x;
  model_open(session, &x, 1);
  uint8_t host[BYTES] = {0};
  uint8_t expected[BYTES] = {0};
  assert_ok(heddle_enqueue_read(session->queue, x.buffer, &box, host, &spread_box, NULL, NULL));
  assert_ok(heddle_enqueue_read(session->queue, x.buffer, &spread_box, host, NULL, NULL, NULL));
  assert_ok(heddle_queue_finish(session->queue));
  model_copy(x.bytes, &box, expected, &spread_box);
  model_copy(x.bytes, &spread_box, expected, &packed_box);
  assert_memory_equal(host, expected, BYTES);
}

static void a_written_box_leaves_its_gaps_alone(void **state) {
  struct session *session = *state;
  struct modelled x;
  struct modelled host;
  model_open(session, &x, 1);
  model_open(session, &host, 2);
  heddle_queue *queue = session->queue;
  assert_ok(heddle_enqueue_write(queue, x.buffer, &box, host.bytes, &spread_box, NULL, NULL));
  assert_ok(heddle_enqueue_write(queue, x.buffer, &spread_box, host.bytes, NULL, NULL, NULL));
  model_copy(host.bytes, &spread_box, x.bytes, &box);
  model_copy(host.bytes, &packed_box, x.bytes, &spread_box);
  add_to(session, &x, 1);
  assert_holds(queue, x.buffer, x.bytes);
}

static void a_box_is_copied_between_and_within_buffers(void **state) {
  struct session *session = *state;
  struct modelled x;
  struct modelled y;
  model_open(session, &x, 1);
  model_open(session, &y, 2);
  assert_ok(heddle_enqueue_copy(session->queue, x.buffer, &box, y.buffer, &spread_box, NULL, NULL));
  assert_ok(heddle_enqueue_copy(session->queue, y.buffer, &spread_box, y.buffer, &box, NULL, NULL));
  model_copy(x.bytes, &box, y.bytes, &spread_box);
  model_copy(y.bytes, &spread_box, y.bytes, &box);
  assert_holds(session->queue, x.buffer, x.bytes);
  assert_holds(session->queue, y.buffer, y.bytes);
}

static void fill_both(struct session *session, struct modelled *model, size_t offset, size_t bytes,
                      const uint8_t *pattern, size_t size) {
  assert_ok(
      heddle_enqueue_fill(session->queue, model->buffer, offset, bytes, pattern, size, NULL, NULL));
  for (size_t i = 0; i < bytes; i++)
    model->bytes[offset + i] = pattern[i % size];
}

static void patterns_of_every_size_fill(void **state) {
  struct session *session = *state;
  struct modelled x;
  struct modelled pattern;
  model_open(session, &x, 1);
  model_open(session, &pattern, 2);
  for (size_t size = 1; size <= 128; size *= 2)
    fill_both(session, &x, 7 * size, 5 * size, pattern.bytes, size);
  assert_holds(session->queue, x.buffer, x.bytes);
}

static void wrong_regions_and_patterns_are_refused(void **state) {
  struct session *session = *state;
  struct modelled x;
  model_open(session, &x, 1);
  heddle_queue *queue = session->queue;
  uint8_t host[BYTES] = {0};
  const heddle_region wrong[] = {
      {.offset = BYTES - 1, .width = 2},
      {.width = 8, .height = 2, .row_pitch = 4},
      {.width = 8, .height = 2, .row_pitch = BYTES},
      {.width = 8, .height = 3, .row_pitch = UINT64_C(1) << 63},
      {.width = 8, .height = 2, .depth = 2, .slice_pitch = 8},
  };
  for (size_t i = 0; i < COUNT(wrong); i++)
    assert_status(heddle_enqueue_write(queue, x.buffer, &wrong[i], host, NULL, NULL, NULL),
                  HEDDLE_INVALID);
  assert_status(heddle_enqueue_read(queue, x.buffer, &box, host, REGION(.width = 7), NULL, NULL),
                HEDDLE_INVALID);
  assert_refused(heddle_enqueue_copy(queue, x.buffer, REGION(.width = 8), x.buffer,
                                     REGION(.offset = 7, .width = 8), NULL, NULL),
                 HEDDLE_INVALID, "overlap");
  const struct {
    uint64_t offset, bytes, pattern;
  } fills[] = {{0, 12, 3}, {0, 256, 256}, {2, 8, 4}, {0, 6, 4}, {0, 8, 0}, {BYTES, 4, 4}};
  for (size_t i = 0; i < COUNT(fills); i++)
    assert_status(heddle_enqueue_fill(queue, x.buffer, fills[i].offset, fills[i].bytes, host,
                                      fills[i].pattern, NULL, NULL),
                  HEDDLE_INVALID);
  assert_holds(queue, x.buffer, x.bytes);
}

static uint32_t random_below(uint32_t *seed, uint32_t limit) {
  *seed = *seed * 1664525 + 1013904223;
  return (*seed >> 8) % limit;
}

static void a_random_mix_of_commands_matches_the_model(void **state) {
  struct session *session = *state;
  heddle_queue *queue = session->queue;
  struct modelled models[3];
  for (unsigned i = 0; i < 3; i++)
    model_open(session, &models[i], i);
  uint32_t seed = 1;
  for (int step = 0; step < 1500; step++) {
    uint32_t which = random_below(&seed, 3);
    struct modelled *target = &models[which];
    const struct modelled *other = &models[(which + 1) % 3];
    uint32_t width = random_below(&seed, 4) ? 1 + random_below(&seed, BYTES) : BYTES;
    heddle_region to = {.offset = random_below(&seed, BYTES - width + 1), .width = width};
    heddle_region from = {.offset = random_below(&seed, BYTES - width + 1), .width = width};
    uint8_t host[BYTES];
    switch (random_below(&seed, 7)) {
    case 0:
      assert_ok(heddle_write(queue, target->buffer, to.offset, width, other->bytes + from.offset));
      model_copy(other->bytes, &from, target->bytes, &to);
      break;
    case 1:
      assert_ok(heddle_enqueue_copy(queue, other->buffer, &from, target->buffer, &to, NULL, NULL));
      model_copy(other->bytes, &from, target->bytes, &to);
      break;
    case 2:
      fill_both(session, target, to.offset, width, &(uint8_t){(uint8_t)step}, 1);
      break;
    case 3:
      assert_ok(heddle_read(queue, target->buffer, to.offset, width, host));
      assert_memory_equal(host, target->bytes + to.offset, width);
      break;
    case 4:
      assert_ok(heddle_enqueue_prefetch(queue, target->buffer, NULL, NULL));
      break;
    default:
      add_to(session, target, step);
    }
  }
  for (size_t i = 0; i < 3; i++)
    assert_holds(queue, models[i].buffer, models[i].bytes);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(a_box_is_read),
      TEST(a_written_box_leaves_its_gaps_alone),
      TEST(a_box_is_copied_between_and_within_buffers),
      TEST(patterns_of_every_size_fill),
      TEST(wrong_regions_and_patterns_are_refused),
      TEST(a_random_mix_of_commands_matches_the_model),
  };
  return fixture_run(tests, COUNT(tests), NULL);
}
