/* The set of unset bytes against an array with a flag for each byte. */
#include "daemon/common/unset.h"
#include "tests/unit/support.h"

#include <string.h>

/* The model's bytes straddle a boundary between nodes on every level of the tree. */
enum { BYTES = 5 * UNSET_LEAF_BYTES, ROUNDS = 2000 };
#define BASE ((UINT64_C(1) << 42) - 2 * (uint64_t)UNSET_LEAF_BYTES)

static bool model[BYTES];

static void assert_matches(const struct unset_bytes *set, uint64_t start) {
  static bool found[BYTES];
  struct range rest = {BASE + start, BASE + BYTES};
  uint64_t at = rest.start;
  for (struct unset_piece piece; unset_next_piece(set, &rest, &piece);) {
    assert_int_equal(piece.range.start, at);
    for (uint64_t i = 0; at < piece.range.end; at++, i++)
      found[at - BASE] = piece.state == PIECE_MIXED ? piece.bits[i / 64] >> i % 64 & 1
                                                    : piece.state == PIECE_UNSET;
  }
  assert_int_equal(at, BASE + BYTES);
  assert_memory_equal(found + start, model + start, BYTES - start);
}

static void mark_randomly(struct unset_bytes *set) {
  uint64_t start = random_below(BYTES);
  uint64_t bytes = random_below(random_below(8) ? 70 : BYTES) % (BYTES - start + 1);
  bool unset = random_below(2);
  unset_mark(set, (struct range){BASE + start, BASE + start + bytes}, unset);
  memset(model + start, unset, bytes);
}

static struct rows with_random_gaps(struct rows rows) {
  rows.row_pitch = rows.width + random_below(100);
  rows.slice_pitch = rows.height * rows.row_pitch + random_below(100);
  return rows;
}

/* From one half of the bytes to the other. */
static void copy_randomly(struct unset_bytes *set) {
  struct rows shape = {.height = 1 + random_below(3), .depth = 1 + random_below(2)};
  shape.width = 1 + random_below(BYTES / 4 / (shape.height * shape.depth));
  struct rows source = with_random_gaps(shape);
  struct rows target = with_random_gaps(shape);
  uint64_t half = random_below(2) * BYTES / 2;
  uint64_t from = half + random_below(BYTES / 8);
  uint64_t to = BYTES / 2 - half + random_below(BYTES / 8);
  unset_copy(set, BASE + to, target, set, BASE + from, source);
  for (uint64_t z = 0; z < shape.depth; z++)
    for (uint64_t y = 0; y < shape.height; y++)
      memcpy(model + to + z * target.slice_pitch + y * target.row_pitch,
             model + from + z * source.slice_pitch + y * source.row_pitch, shape.width);
}

TEST(random_marks_and_copies_match_the_model) {
  struct unset_bytes set = {0};
  for (int round = 0; round < ROUNDS; round++) {
    (random_below(4) ? mark_randomly : copy_randomly)(&set);
    assert_matches(&set, random_below(BYTES));
  }
  unset_clear(&set);
}

TEST(a_set_that_is_written_bit_by_bit_takes_no_memory_in_the_end) {
  struct unset_bytes set = {0};
  unset_mark(&set, (struct range){0, BYTES}, true);
  for (uint64_t parity = 0; parity < 2; parity++)
    for (uint64_t at = parity; at < BYTES; at += 2)
      unset_mark(&set, (struct range){at, at + 1}, false);
  assert_null(set.root);
}

TEST(a_huge_range_is_one_piece) {
  struct unset_bytes set = {0};
  struct range huge = {UNSET_LEAF_BYTES, UINT64_C(1) << 46};
  unset_mark(&set, huge, true);
  struct range rest = {huge.start, UINT64_MAX};
  struct unset_piece piece;
  assert_true(unset_next_piece(&set, &rest, &piece));
  assert_int_equal(piece.state, PIECE_UNSET);
  assert_int_equal(piece.range.end, huge.end);
  assert_true(unset_next_piece(&set, &rest, &piece));
  assert_int_equal(piece.state, PIECE_SET);
  assert_false(unset_next_piece(&set, &rest, &piece));
  unset_clear(&set);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(random_marks_and_copies_match_the_model),
      cmocka_unit_test(a_set_that_is_written_bit_by_bit_takes_no_memory_in_the_end),
      cmocka_unit_test(a_huge_range_is_one_piece),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
