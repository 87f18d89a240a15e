/* Sets of ranges against a bitmap, at both ends of the integers. */
#include "daemon/common/ranges.h"
#include "tests/unit/support.h"

enum { BITS = 63 };

/* The integer that bit 0 stands for. */
static uint64_t base;

static uint64_t bits_of(struct range range) {
  uint64_t bits = 0;
  for (uint64_t i = range.start; i < range.end; i++)
    bits |= UINT64_C(1) << (i - base);
  return bits;
}

/* Mostly short, and at times empty. */
static struct range random_range(void) {
  uint64_t start = random_below(BITS + 1);
  uint64_t size = random_below(random_below(8) ? 5 : BITS + 1);
  return (struct range){base + start, base + (start + size < BITS ? start + size : BITS)};
}

/* Pieces must come in order, and no two may touch. */
static uint64_t walk(const struct ranges *set, struct range rest,
                     bool (*next)(const struct ranges *, struct range *, struct range *)) {
  uint64_t bits = 0;
  for (struct range piece; next(set, &rest, &piece); bits |= bits_of(piece)) {
    assert_true(piece.start < piece.end);
    assert_true(bits << 1 < UINT64_C(1) << (piece.start - base));
  }
  return bits;
}

static void assert_matches(const struct ranges *set, uint64_t model) {
  assert_int_equal(walk(set, (struct range){0, UINT64_MAX}, ranges_next_piece), model);
  assert_int_equal(ranges_size(set), __builtin_popcountll(model));
  struct range probe = random_range();
  uint64_t window = bits_of(probe);
  assert_int_equal(walk(set, probe, ranges_next_piece), model & window);
  assert_int_equal(walk(set, probe, ranges_next_gap), ~model & window);
  assert_int_equal(ranges_overlap(set, probe), __builtin_popcountll(model & window));
  assert_int_equal(ranges_cover(set, probe), (model & window) == window);
}

static uint64_t change_randomly(struct ranges *set, uint64_t model) {
  struct range range = random_range();
  bool adds = random_below(2);
  (adds ? ranges_add : ranges_remove)(set, range);
  return adds ? model | bits_of(range) : model & ~bits_of(range);
}

static uint64_t fill_randomly(struct ranges *set) {
  uint64_t model = 0;
  for (uint64_t steps = random_below(60); steps; steps--) {
    model = change_randomly(set, model);
    assert_matches(set, model);
  }
  return model;
}

TEST(random_changes_match_a_bitmap) {
  for (int round = 0; round < 4000; round++) {
    base = round % 2 ? UINT64_MAX - BITS : 0;
    struct ranges set = {0};
    struct ranges other = {0};
    uint64_t model = fill_randomly(&set);
    uint64_t other_model = fill_randomly(&other);
    bool adds = random_below(2);
    (adds ? ranges_add_all : ranges_remove_all)(&set, &other);
    assert_matches(&set, adds ? model | other_model : model & ~other_model);
    ranges_clear(&other);
    ranges_clear(&set);
    assert_matches(&set, 0);
  }
}

TEST(the_set_may_change_during_a_walk) {
  base = 0;
  for (int round = 0; round < 1000; round++) {
    struct ranges set = {0};
    uint64_t model = fill_randomly(&set);
    struct range filled = random_range();
    for (struct range rest = filled, gap; ranges_next_gap(&set, &rest, &gap);)
      ranges_add(&set, gap);
    struct range emptied = random_range();
    for (struct range rest = emptied, piece; ranges_next_piece(&set, &rest, &piece);)
      ranges_remove(&set, piece);
    assert_matches(&set, (model | bits_of(filled)) & ~bits_of(emptied));
    ranges_clear(&set);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(random_changes_match_a_bitmap),
      cmocka_unit_test(the_set_may_change_during_a_walk),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
