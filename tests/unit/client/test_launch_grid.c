/* The library's choice of group sizes, and its advice when it refuses one. */
#include "client/lib/launch/grid.h"
#include "tests/unit/support.h"

#include <string.h>

#define LAUNCH(...) (&(heddle_launch_options)HEDDLE_OPTIONS(heddle_launch_options, __VA_ARGS__))

static const struct group_limits gpu = {1024, {1024, 1024, 64}, 100, false};
static const heddle_kernel_info plain = {.name = "plain", .allows_partial_groups = true};
static const heddle_kernel_info aware = {.name = "aware", .uses_groups = true};
static const heddle_kernel_info tiled = {.name = "tiled", .required_group_size = {8, 4, 1}};

static void assert_size(const uint64_t size[3], uint64_t x, uint64_t y, uint64_t z) {
  assert_memory_equal(size, ((uint64_t[]){x, y, z}), 3 * sizeof *size);
}

static void assert_refused(const heddle_kernel_info *kernel, const heddle_launch_options *options,
                           heddle_status status, const char *part) {
  heddle_grid grid;
  assert_int_equal(grid_resolve(options, kernel, &gpu, &grid), status);
  if (!strstr(heddle_error(), part))
    fail_msg("expected \"%s\" in: %s", part, heddle_error());
}

TEST(a_default_group_fits_the_grid_and_every_limit) {
  for (int round = 0; round < 50000; round++) {
    struct group_limits limits = {
        1 + random_below(1024), {0}, (uint32_t)(1 + random_below(200)), random_below(2)};
    heddle_kernel_info kernel = {.max_group_size = random_below(2) * random_below(512),
                                 .uses_groups = random_below(2)};
    kernel.allows_partial_groups = !kernel.uses_groups && random_below(2);
    heddle_launch_options options = {.unit = (heddle_extent_unit)random_below(3)};
    uint64_t dimensions = 1 + random_below(3);
    for (uint64_t axis = 0; axis < 3; axis++) {
      limits.extent[axis] = 1 + random_below(limits.total);
      options.extent[axis] = axis < dimensions ? (1 + random_below(100)) << random_below(7) : 0;
    }
    heddle_grid grid;
    assert_int_equal(grid_resolve(&options, &kernel, &limits, &grid), HEDDLE_OK);
    assert_int_equal(grid.dimensions, dimensions);
    uint64_t size = grid.local[0] * grid.local[1] * grid.local[2];
    assert_in_range(size, 1, limits.total);
    assert_true(!kernel.max_group_size || size <= kernel.max_group_size);
    for (uint64_t axis = 0; axis < 3; axis++) {
      uint64_t asked = axis < dimensions ? options.extent[axis] : 1;
      uint64_t local = grid.local[axis];
      assert_in_range(local, 1, axis < dimensions ? limits.extent[axis] : 1);
      assert_true(local <= grid.global[axis]);
      if (!kernel.allows_partial_groups || options.unit != HEDDLE_EXTENT_EXACT)
        assert_int_equal(grid.global[axis] % local, 0);
      uint64_t least = options.unit == HEDDLE_EXTENT_GROUPS ? asked * local : asked;
      uint64_t slack = options.unit == HEDDLE_EXTENT_ITEMS ? local - 1 : 0;
      assert_in_range(grid.global[axis], least, least + slack);
    }
  }
}

TEST(common_grids_get_full_groups) {
  heddle_grid grid;
  assert_int_equal(grid_resolve(LAUNCH(.extent = {1 << 20}), &plain, &gpu, &grid), HEDDLE_OK);
  assert_size(grid.local, 256, 1, 1);
  assert_int_equal(grid_resolve(LAUNCH(.extent = {1024, 1024}), &plain, &gpu, &grid), HEDDLE_OK);
  assert_size(grid.local, 32, 8, 1);
  assert_int_equal(grid_resolve(LAUNCH(.extent = {1024, 1024}), &aware, &gpu, &grid), HEDDLE_OK);
  assert_size(grid.local, 16, 16, 1);
  assert_int_equal(grid_resolve(LAUNCH(.extent = {1, 1 << 20}), &plain, &gpu, &grid), HEDDLE_OK);
  assert_size(grid.local, 1, 256, 1);
  assert_int_equal(grid_resolve(LAUNCH(.extent = {64, 64}), &tiled, &gpu, &grid), HEDDLE_OK);
  assert_size(grid.local, 8, 4, 1);
}

TEST(groups_are_partial_only_where_no_good_size_divides) {
  const struct {
    const heddle_kernel_info *kernel;
    const heddle_launch_options *options;
    uint64_t local[3];
  } rows[] = {
      {&plain, LAUNCH(.extent = {1000003}), {256, 1, 1}},
      {&plain, LAUNCH(.extent = {2, 100003}), {2, 128, 1}},
      {&plain, LAUNCH(.extent = {1009, 1013}), {32, 8, 1}},
      {&plain, LAUNCH(.extent = {1009, 1024}), {32, 8, 1}},
      {&plain, LAUNCH(.extent = {1024, 1009}), {256, 1, 1}},
      {&plain, LAUNCH(.extent = {1000000}), {160, 1, 1}},
      {&plain, LAUNCH(.extent = {251}), {251, 1, 1}},
      {&aware, LAUNCH(.extent = {1000000}), {64, 1, 1}},
      {&aware, LAUNCH(.extent = {1000003}), {1, 1, 1}},
      {&plain, LAUNCH(.extent = {1000003}, .resumable = 1), {1, 1, 1}},
      {&plain, LAUNCH(.extent = {1000003}, .offset = {INT32_MAX}), {1, 1, 1}},
  };
  for (size_t i = 0; i < COUNT(rows); i++) {
    heddle_grid grid;
    assert_int_equal(grid_resolve(rows[i].options, rows[i].kernel, &gpu, &grid), HEDDLE_OK);
    assert_size(grid.local, rows[i].local[0], rows[i].local[1], rows[i].local[2]);
  }
}

TEST(groups_shrink_for_a_small_grid_unless_the_kernel_could_tell) {
  heddle_grid grid;
  assert_int_equal(grid_resolve(LAUNCH(.extent = {8192}), &plain, &gpu, &grid), HEDDLE_OK);
  assert_true(8192 / grid.local[0] >= gpu.compute_units);
  assert_int_equal(grid_resolve(LAUNCH(.extent = {8192}), &aware, &gpu, &grid), HEDDLE_OK);
  assert_size(grid.local, 256, 1, 1);
}

TEST(a_cpu_gives_one_item_to_a_group_that_shares_out_its_work) {
  const struct group_limits cpu = {4096, {4096, 4096, 4096}, 8, true};
  const heddle_kernel_info sharing = {.reflected = true, .uses_groups = true, .loops = true};
  const heddle_launch_options *groups = LAUNCH(.extent = {64}, .unit = HEDDLE_EXTENT_GROUPS);
  heddle_grid grid;
  assert_int_equal(grid_resolve(groups, &sharing, &cpu, &grid), HEDDLE_OK);
  assert_size(grid.local, 1, 1, 1);
  heddle_kernel_info striding = sharing;
  striding.uses_global_size = true;
  assert_int_equal(grid_resolve(groups, &striding, &cpu, &grid), HEDDLE_OK);
  assert_size(grid.local, 32, 1, 1);
  assert_int_equal(grid_resolve(groups, &sharing, &gpu, &grid), HEDDLE_OK);
  assert_size(grid.local, 256, 1, 1);
  assert_int_equal(grid_resolve(groups, &aware, &cpu, &grid), HEDDLE_OK);
  assert_size(grid.local, 256, 1, 1);
  assert_int_equal(grid_resolve(LAUNCH(.extent = {4096}), &sharing, &cpu, &grid), HEDDLE_OK);
  assert_size(grid.local, 256, 1, 1);
}

TEST(a_refusal_names_the_cause_and_a_way_out) {
  assert_refused(&plain, LAUNCH(.extent = {1000}, .local = {64}), HEDDLE_INVALID,
                 "round it up to 1024, or use a local size of 50");
  assert_refused(&plain, LAUNCH(.extent = {1 << 20}, .local = {2048}), HEDDLE_INVALID,
                 "limit of 1024 work items in a group\na local size of 256 works");
  assert_refused(&plain, LAUNCH(.extent = {1, 1, 128}, .local = {1, 1, 128}), HEDDLE_INVALID,
                 "limit of 64 on the z axis");
  assert_refused(&tiled, LAUNCH(.extent = {8, 8}, .local = {4, 8}), HEDDLE_INVALID,
                 "tiled requires a local size of 8,4,1, not 4,8");
  assert_refused(&plain, LAUNCH(.extent = {0}), HEDDLE_INVALID, "grid has a size of 0");
  assert_refused(&plain, LAUNCH(.extent = {4, 0, 4}), HEDDLE_INVALID, "grid has a size of 0");
  assert_refused(&plain, LAUNCH(.extent = {4}, .local = {2, 2}), HEDDLE_INVALID, "more axes");
  assert_refused(&plain, LAUNCH(.extent = {4}, .offset = {0, 1}), HEDDLE_INVALID, "more axes");
}

TEST(huge_sizes_do_not_wrap) {
  const uint64_t big = UINT64_C(1) << 32;
  const uint64_t most = UINT64_C(1) << 48;
  assert_refused(&plain, LAUNCH(.extent = {big, big}), HEDDLE_LIMIT, "2^48");
  assert_refused(&plain, LAUNCH(.extent = {4}, .offset = {UINT64_MAX}), HEDDLE_LIMIT, "2^48");
  assert_refused(&plain, LAUNCH(.extent = {most}, .unit = HEDDLE_EXTENT_GROUPS), HEDDLE_LIMIT,
                 "2^48");
  assert_refused(&plain, LAUNCH(.extent = {most}, .local = {3}, .unit = HEDDLE_EXTENT_ITEMS),
                 HEDDLE_LIMIT, "2^48");
  assert_refused(&plain, LAUNCH(.extent = {4, 4}, .local = {big, big}), HEDDLE_INVALID, "1024");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_default_group_fits_the_grid_and_every_limit),
      cmocka_unit_test(common_grids_get_full_groups),
      cmocka_unit_test(groups_are_partial_only_where_no_good_size_divides),
      cmocka_unit_test(groups_shrink_for_a_small_grid_unless_the_kernel_could_tell),
      cmocka_unit_test(a_cpu_gives_one_item_to_a_group_that_shares_out_its_work),
      cmocka_unit_test(a_refusal_names_the_cause_and_a_way_out),
      cmocka_unit_test(huge_sizes_do_not_wrap),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
