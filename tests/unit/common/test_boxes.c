/* The daemon's grids: runs of groups as boxes, against enumeration. */
#include "daemon/common/grid.h"
#include "proto/messages/rules.h"
#include "tests/unit/support.h"

#include <sys/param.h>

static struct grid random_grid(void) {
  struct grid grid = {(uint32_t)(1 + random_below(3)), {1, 1, 1}, {1, 1, 1}, {0, 0, 0}};
  for (uint32_t axis = 0; axis < grid.dimensions; axis++) {
    grid.local[axis] = 1 + random_below(9);
    grid.global[axis] =
        grid.local[axis] * (1 + random_below(4)) + random_below(2) * random_below(grid.local[axis]);
    grid.offset[axis] = random_below(UINT64_C(1) << random_below(40));
  }
  return grid;
}

/* The boxes' groups, x fastest, must be the run's own in order. Gives the number of boxes. */
static size_t check_boxes(const struct grid *grid, struct range run) {
  uint64_t words[MAX_BOXES * 6];
  size_t box_words = (size_t)2 * grid->dimensions;
  size_t count = grid_boxes(grid, run, words);
  size_t boxes = 0;
  uint64_t columns = howmany(grid->global[0], grid->local[0]);
  uint64_t rows = howmany(grid->global[1], grid->local[1]);
  uint64_t items = grid_items_in(grid, run);
  for (const uint64_t *box = words; box < words + count; box += box_words, boxes++) {
    uint64_t first[3] = {0, 0, 0};
    uint64_t end[3] = {1, 1, 1};
    uint64_t volume = 1;
    for (uint32_t axis = 0; axis < grid->dimensions; axis++) {
      uint64_t start = box[axis] - grid->offset[axis];
      uint64_t size = box[grid->dimensions + axis];
      assert_int_equal(start % grid->local[axis], 0);
      assert_true(size % grid->local[axis] == 0 || start + size == grid->global[axis]);
      volume *= size;
      assert_in_range(start + size, start + 1, grid->global[axis]);
      first[axis] = start / grid->local[axis];
      end[axis] = howmany(start + size, grid->local[axis]);
    }
    items -= volume;
    for (uint64_t z = first[2]; z < end[2]; z++)
      for (uint64_t y = first[1]; y < end[1]; y++)
        for (uint64_t x = first[0]; x < end[0]; x++)
          assert_int_equal(x + columns * (y + rows * z), run.start++);
  }
  assert_int_equal(run.start, run.end);
  assert_int_equal(items, 0);
  assert_int_equal(boxes * box_words, count);
  return boxes;
}

TEST(boxes_hold_exactly_their_run) {
  for (int round = 0; round < 300; round++) {
    struct grid grid = random_grid();
    uint64_t groups = grid_groups(&grid);
    assert_int_equal(check_boxes(&grid, (struct range){0, groups}), 1);
    for (uint64_t start = 0; start < groups; start++)
      for (uint64_t end = start + 1; end <= groups; end++)
        assert_in_range(check_boxes(&grid, (struct range){start, end}), 1, 2 * grid.dimensions - 1);
  }
}

TEST(trimming_keeps_most_of_a_run_and_ends_on_a_row) {
  for (int round = 0; round < 20000; round++) {
    struct grid grid = random_grid();
    uint64_t row = howmany(grid.global[0], grid.local[0]);
    struct range run = {.end = 1 + random_below(grid_groups(&grid))};
    run.start = random_below(run.end);
    struct range trimmed = grid_trim(&grid, run);
    assert_int_equal(trimmed.start, run.start);
    assert_in_range(4 * range_size(trimmed), 3 * range_size(run), 4 * range_size(run));
    if (trimmed.end != run.end || range_size(run) >= 4 * row)
      assert_int_equal(trimmed.end % row, 0);
    assert_true(check_boxes(&grid, trimmed) <= check_boxes(&grid, run));
  }
}

struct sizes {
  size_t counts[3];
  uint64_t global[4], local[4], offset[4];
};

static bool parse(struct sizes sizes, struct grid *grid) {
  Hd__Launch launch = HD__LAUNCH__INIT;
  launch.n_global = sizes.counts[0];
  launch.n_local = sizes.counts[1];
  launch.n_offset = sizes.counts[2];
  launch.global = sizes.global;
  launch.local = sizes.local;
  launch.offset = sizes.offset;
  return grid_from_launch(&launch, grid);
}

TEST(a_launch_is_padded_to_three_axes) {
  struct grid grid;
  assert_true(parse((struct sizes){{2, 2, 2}, {12, 10}, {4, 2}, {7, 9}}, &grid));
  assert_int_equal(grid.dimensions, 2);
  assert_memory_equal(grid.global, ((uint64_t[]){12, 10, 1}), sizeof grid.global);
  assert_memory_equal(grid.offset, ((uint64_t[]){7, 9, 0}), sizeof grid.offset);
  assert_int_equal(grid_group_size(&grid), 8);
  assert_int_equal(grid_groups(&grid), 15);
  assert_true(parse((struct sizes){{1, 1, 0}, {MAX_GRID_ITEMS}, {1}, {0}}, &grid));
}

TEST(partial_groups_can_be_made_whole) {
  struct grid grid;
  assert_true(parse((struct sizes){{2, 2, 0}, {1009, 30}, {32, 8}, {0}}, &grid));
  assert_true(grid_has_partial_groups(&grid));
  assert_int_equal(grid_groups(&grid), 32 * 4);
  grid_make_groups_whole(&grid);
  assert_false(grid_has_partial_groups(&grid));
  assert_memory_equal(grid.local, ((uint64_t[]){1, 6, 1}), sizeof grid.local);
}

TEST(a_non_uniform_group_may_pass_the_grid_but_not_overflow) {
  struct grid grid;
  uint64_t local[] = {8, 2};
  Hd__Launch launch = HD__LAUNCH__INIT;
  launch.grouping = HD__LAUNCH__GROUPING__NON_UNIFORM;
  launch.n_global = launch.n_local = 2;
  launch.global = (uint64_t[]){3, 5};
  launch.local = local;
  assert_true(grid_from_launch(&launch, &grid));
  uint64_t words[MAX_BOXES * 6];
  assert_int_equal(grid_boxes(&grid, (struct range){0, grid_groups(&grid)}, words), 4);
  assert_memory_equal(words, ((uint64_t[]){0, 0, 3, 5}), 4 * sizeof *words);
  local[0] = local[1] = UINT64_C(1) << 32;
  assert_false(grid_from_launch(&launch, &grid));
}

TEST(a_malformed_launch_is_refused) {
  const uint64_t big = UINT64_C(1) << 32;
  const struct sizes wrong[] = {
      {{0, 0, 0}, {0}, {0}, {0}},           {{4, 4, 0}, {1, 1, 1, 1}, {1, 1, 1, 1}, {0}},
      {{2, 1, 0}, {1, 1}, {1, 1}, {0}},     {{2, 2, 1}, {1, 1}, {1, 1}, {0}},
      {{1, 1, 0}, {0}, {1}, {0}},           {{1, 1, 0}, {8}, {0}, {0}},
      {{1, 1, 0}, {8}, {9}, {0}},           {{1, 1, 1}, {8}, {1}, {MAX_GRID_ITEMS - 7}},
      {{1, 1, 1}, {8}, {1}, {UINT64_MAX}},  {{2, 2, 0}, {big, 1 << 17}, {1, 1}, {0}},
      {{2, 2, 0}, {big, big}, {1, 1}, {0}}, {{1, 1, 0}, {big + 1}, {big}, {0}},
  };
  struct grid grid;
  for (size_t i = 0; i < COUNT(wrong); i++)
    if (parse(wrong[i], &grid))
      fail_msg("row %zu was accepted", i);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(boxes_hold_exactly_their_run),
      cmocka_unit_test(trimming_keeps_most_of_a_run_and_ends_on_a_row),
      cmocka_unit_test(a_launch_is_padded_to_three_axes),
      cmocka_unit_test(partial_groups_can_be_made_whole),
      cmocka_unit_test(a_non_uniform_group_may_pass_the_grid_but_not_overflow),
      cmocka_unit_test(a_malformed_launch_is_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
