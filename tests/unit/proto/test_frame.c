/* Framing, and the arena that bounds what a frame may cost. */
#include "proto/heddle.pb-c.h"
#include "proto/transport/frame.h"
#include "tests/unit/support.h"

#include <stdalign.h>
#include <string.h>

static struct bytes input;
static struct arena arena;

static int free_all(void **state) {
  (void)state;
  bytes_free(&input);
  arena_free(&arena);
  arena.cap = 0;
  return 0;
}

static void append_prefix(uint32_t size) {
  const uint8_t prefix[] = {size & 0xff, size >> 8 & 0xff, size >> 16 & 0xff, size >> 24};
  assert_true(bytes_append(&input, prefix, sizeof prefix));
}

static enum frame_result take(const ProtobufCMessageDescriptor *type) {
  void *message;
  return frame_take(&input, type, &arena, &message);
}

TEST(a_frame_is_a_little_endian_length_and_a_message) {
  Hd__Hello hello = HD__HELLO__INIT;
  hello.version = 7;
  assert_true(frame_append(&input, &hello.base));
  assert_int_equal(bytes_length(&input), 6);
  assert_memory_equal(bytes_front(&input), "\x02\0\0\0\x08\x07", 6);
}

TEST(frames_survive_any_cutting_of_the_stream) {
  enum { FRAMES = 500 };
  static uint8_t text[20000];
  size_t sizes[FRAMES];
  for (size_t i = 0; i < sizeof text; i++)
    text[i] = (uint8_t)random_below(256);
  struct bytes sent = {0};
  for (size_t i = 0; i < FRAMES; i++) {
    Hd__File file = HD__FILE__INIT;
    sizes[i] = random_below(i % 10 ? 8 : sizeof text);
    file.text = (ProtobufCBinaryData){sizes[i], text};
    assert_true(frame_append(&sent, &file.base));
  }

  size_t received = 0;
  while (bytes_length(&sent)) {
    size_t piece = 1 + random_below(bytes_length(&sent)) % 40;
    assert_true(bytes_append(&input, bytes_front(&sent), piece));
    bytes_consume(&sent, piece);
    for (void *message; frame_take(&input, &hd__file__descriptor, &arena, &message) == FRAME_OK;) {
      const Hd__File *file = message;
      assert_int_equal(file->text.len, sizes[received++ % FRAMES]);
      assert_memory_equal(file->text.data, text, file->text.len);
    }
    assert_int_equal(take(&hd__file__descriptor), FRAME_INCOMPLETE);
  }
  assert_int_equal(received, FRAMES);
  bytes_free(&sent);
}

TEST(an_oversized_frame_is_refused_from_its_prefix) {
  append_prefix(FRAME_MAX_BYTES);
  assert_int_equal(take(&hd__file__descriptor), FRAME_INCOMPLETE);
  bytes_free(&input);
  append_prefix(FRAME_MAX_BYTES + 1);
  assert_int_equal(take(&hd__file__descriptor), FRAME_TOO_LARGE);
}

TEST(the_largest_frame_that_can_be_sent_can_be_read) {
  enum { FIELD_HEADER_BYTES = 5 };
  Hd__File file = HD__FILE__INIT;
  file.text.len = FRAME_MAX_BYTES - FIELD_HEADER_BYTES + 1;
  file.text.data = test_calloc(file.text.len, 1);
  assert_false(frame_append(&input, &file.base));
  assert_int_equal(bytes_length(&input), 0);
  file.text.len--;
  assert_true(frame_append(&input, &file.base));
  test_free(file.text.data);
  assert_int_equal(take(&hd__file__descriptor), FRAME_OK);
}

TEST(a_field_that_overruns_its_frame_is_malformed) {
  append_prefix(3);
  assert_true(bytes_append(&input, "\x12\x05hello", 7));
  assert_int_equal(take(&hd__file__descriptor), FRAME_MALFORMED);
}

/* Two bytes on the wire, and a whole struct in memory. */
static enum frame_result take_empty_types(uint32_t count) {
  append_prefix(2 * count);
  for (uint32_t i = 0; i < count; i++)
    assert_true(bytes_append(&input, "\x0a\x00", 2));
  return take(&hd__reflection__descriptor);
}

TEST(a_small_frame_cannot_ask_for_much_memory) {
  assert_int_equal(take_empty_types(1000), FRAME_OK);
  assert_int_equal(take_empty_types(2000000), FRAME_MALFORMED);
  assert_true(arena.total < FRAME_MAX_BYTES);
}

TEST(allocations_are_zeroed_aligned_and_apart) {
  for (int round = 0; round < 200; round++) {
    uint8_t *blocks[20];
    size_t sizes[COUNT(blocks)];
    for (size_t i = 0; i < COUNT(blocks); i++) {
      sizes[i] = random_below(round % 3 ? 100 : 12000);
      blocks[i] = arena_alloc(&arena, sizes[i]);
      assert_non_null(blocks[i]);
      assert_int_equal((uintptr_t)blocks[i] % alignof(max_align_t), 0);
      for (size_t at = 0; at < sizes[i]; at++)
        blocks[i][at] += (uint8_t)(i + 1);
    }
    for (size_t i = 0; i < COUNT(blocks); i++)
      for (size_t at = 0; at < sizes[i]; at++)
        assert_int_equal(blocks[i][at], i + 1);
    arena_reset(&arena);
  }
}

TEST(an_arena_keeps_to_its_cap) {
  assert_null(arena_alloc(&arena, SIZE_MAX));
  assert_null(arena_array(&arena, SIZE_MAX / 2 + 2, 2));
  arena.cap = 1024;
  assert_null(arena_alloc(&arena, 1025));
  assert_non_null(arena_alloc(&arena, 1024));
  assert_null(arena_string(&arena, ""));
  arena_reset(&arena);
  assert_string_equal(arena_format(&arena, "%s %d", "room", 2), "room 2");
}

TEST(a_clone_shares_nothing_with_its_original) {
  char path[] = "a.cl";
  Hd__File file = HD__FILE__INIT;
  file.path = path;
  const Hd__File *clone = arena_clone(&arena, &file.base);
  path[0] = 'b';
  assert_string_equal(clone->path, "a.cl");
}

TEST(whatever_is_unpacked_can_be_cloned) {
  /* Request { build { source { files { ... } } } }, around a field numbered 0 in two bytes. */
  static const uint8_t packed[] = {0x52, 7, 0x0a, 5, 0x0a, 3, 0x80, 0x00, 0x09};
  const Hd__Request *request =
      arena_unpack(&arena, &hd__request__descriptor, packed, sizeof packed);
  assert_non_null(request);
  const Hd__Request *clone = arena_clone(&arena, &request->base);
  assert_non_null(clone);
  assert_int_equal(clone->build->source->n_files, 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_teardown(a_frame_is_a_little_endian_length_and_a_message, free_all),
      cmocka_unit_test_teardown(frames_survive_any_cutting_of_the_stream, free_all),
      cmocka_unit_test_teardown(an_oversized_frame_is_refused_from_its_prefix, free_all),
      cmocka_unit_test_teardown(the_largest_frame_that_can_be_sent_can_be_read, free_all),
      cmocka_unit_test_teardown(a_field_that_overruns_its_frame_is_malformed, free_all),
      cmocka_unit_test_teardown(a_small_frame_cannot_ask_for_much_memory, free_all),
      cmocka_unit_test_teardown(allocations_are_zeroed_aligned_and_apart, free_all),
      cmocka_unit_test_teardown(an_arena_keeps_to_its_cap, free_all),
      cmocka_unit_test_teardown(a_clone_shares_nothing_with_its_original, free_all),
      cmocka_unit_test_teardown(whatever_is_unpacked_can_be_cloned, free_all),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
