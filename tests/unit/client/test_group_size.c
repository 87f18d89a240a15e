/* The work-group size type, against arithmetic in 128 bits and against enumeration. */
#include "tests/unit/support.h"

#include <heddle.h>
#include <string.h>

#define SIZE(...) ((heddle_group_size){__VA_ARGS__})
#define assert_size(size, ...) assert_memory_equal(&(size), &SIZE(__VA_ARGS__), sizeof(size))

typedef unsigned __int128 wide;

/* Mostly small, often 1, and sometimes large enough for a product to overflow. */
static uint64_t random_axis(void) {
  return 1 + random_below(UINT64_C(1) << random_below(random_below(4) ? 7 : 42));
}

static heddle_group_size random_size(void) {
  return SIZE(random_axis(), random_axis(), random_axis());
}

static heddle_group_size optimal(uint64_t x, uint64_t y, uint64_t z, uint64_t limit) {
  heddle_group_size size;
  assert_int_equal(heddle_group_size_optimal(x, y, z, limit, NULL, &size), HEDDLE_OK);
  return size;
}

TEST(constructors_take_only_axes_above_zero) {
  heddle_group_size size;
  assert_int_equal(heddle_group_size_1d(7, &size), HEDDLE_OK);
  assert_size(size, 7, 1, 1);
  assert_int_equal(heddle_group_size_2d(7, 5, &size), HEDDLE_OK);
  assert_size(size, 7, 5, 1);
  assert_int_equal(heddle_group_size_3d(7, 5, 3, &size), HEDDLE_OK);
  assert_int_equal(heddle_group_size_1d(0, &size), HEDDLE_INVALID);
  assert_int_equal(heddle_group_size_2d(1, 0, &size), HEDDLE_INVALID);
  assert_int_equal(heddle_group_size_3d(1, 1, 0, &size), HEDDLE_INVALID);
  assert_non_null(strstr(heddle_error(), "z axis"));
  assert_size(size, 7, 5, 3);
}

TEST(presets_and_their_texts) {
  const struct {
    heddle_group_size size;
    const char *text;
  } rows[] = {{HEDDLE_GROUP_SIZE_1, "(1)"},
              {HEDDLE_GROUP_SIZE_256, "(256)"},
              {HEDDLE_GROUP_SIZE_512, "(512)"},
              {HEDDLE_GROUP_SIZE_1024, "(1024)"},
              {HEDDLE_GROUP_SIZE_16X16, "(16, 16)"},
              {HEDDLE_GROUP_SIZE_32X32, "(32, 32)"},
              {{1, 1, 2}, "(1, 1, 2)"},
              {{UINT64_MAX, UINT64_MAX, UINT64_MAX},
               "(18446744073709551615, 18446744073709551615, 18446744073709551615)"}};
  char text[HEDDLE_GROUP_SIZE_TEXT_BYTES];
  for (size_t i = 0; i < COUNT(rows); i++)
    assert_string_equal(heddle_group_size_format(rows[i].size, text), rows[i].text);
}

TEST(properties_follow_the_model) {
  for (int round = 0; round < 100000; round++) {
    heddle_group_size size = random_size();
    wide total = (wide)size.x * size.y * size.z;
    assert_int_equal(heddle_group_size_total(size), total > UINT64_MAX ? UINT64_MAX : total);
    assert_int_equal(heddle_group_size_is_1d(size), size.y == 1 && size.z == 1);
    assert_int_equal(heddle_group_size_is_2d(size), size.y > 1 && size.z == 1);
    assert_int_equal(heddle_group_size_is_3d(size), size.z > 1);
    assert_int_equal(heddle_group_size_dimensions(size), size.z > 1 ? 3 : 1 + (size.y > 1));
    uint64_t axes[3];
    heddle_group_size_to_array(size, axes);
    assert_size(size, axes[0], axes[1], axes[2]);

    char text[HEDDLE_GROUP_SIZE_TEXT_BYTES];
    heddle_group_size again;
    assert_int_equal(heddle_group_size_parse(heddle_group_size_format(size, text), &again), 0);
    assert_size(again, size.x, size.y, size.z);

    heddle_group_size other = round % 2 ? random_size() : SIZE(size.y, size.x, size.z);
    bool equal = memcmp(&size, &other, sizeof size) == 0;
    assert_int_equal(heddle_group_size_equal(size, other), equal);
    assert_int_equal(heddle_group_size_hash(size) == heddle_group_size_hash(other), equal);

    uint64_t limit = round % 3 ? random_axis() : UINT64_MAX;
    uint64_t extent[3] = {random_axis(), random_axis(), random_axis()};
    bool within = size.x <= extent[0] && size.y <= extent[1] && size.z <= extent[2];
    assert_int_equal(heddle_group_size_check(size, limit, NULL) == HEDDLE_OK, total <= limit);
    assert_int_equal(heddle_group_size_check(size, limit, extent) == HEDDLE_OK,
                     total <= limit && within);
  }
}

TEST(a_product_that_wraps_is_not_valid) {
  const uint64_t big = UINT64_C(1) << 32;
  assert_int_equal(heddle_group_size_check(SIZE(65536, 65536, 1), 1024, NULL), HEDDLE_LIMIT);
  assert_string_equal(heddle_error(),
                      "(65536, 65536) passes the limit of 1024 work items in a group");
  assert_int_equal(heddle_group_size_check(SIZE(big, big, 1), UINT64_MAX, NULL), HEDDLE_LIMIT);
  assert_int_equal(heddle_group_size_check(SIZE(4, 0, 1), 1024, NULL), HEDDLE_INVALID);
}

TEST(parsing_takes_the_usual_spellings_and_nothing_else) {
  const char *right[] = {"16,8",  "16x8",    "16X8",    "16 × 8",
                         "016,8", "[16, 8]", "16, 8,1", " ( 16 , 8 )\r\n"};
  const char *wrong[] = {"",       "()",   "0",     "16,0",    "-16",    "+16",
                         "16.5",   "16,",  "16,,8", "1,2,3,4", "(16,8",  "16)",
                         "(16,8]", "0x10", "1e3",   "16 8",    "(16),8", "18446744073709551616"};
  for (size_t i = 0; i < COUNT(right); i++) {
    heddle_group_size size;
    assert_int_equal(heddle_group_size_parse(right[i], &size), HEDDLE_OK);
    assert_size(size, 16, 8, 1);
  }
  for (size_t i = 0; i < COUNT(wrong); i++)
    if (heddle_group_size_parse(wrong[i], &SIZE(1, 1, 1)) != HEDDLE_INVALID)
      fail_msg("'%s' was accepted", wrong[i]);
}

TEST(the_optimal_size_of_common_grids) {
  const uint64_t rows[][7] = {
      {1000, 1, 1, 16, 16, 1, 1},
      {1000, 1, 1, 1, 1, 1, 1},
      {4096, 1, 1, 256, 256, 1, 1},
      {4096, 1, 1, 1024, 1024, 1, 1},
      {1, 4096, 1, 256, 1, 256, 1},
      {4096, 2, 1, 256, 128, 2, 1},
      {1920, 1080, 1, 256, 16, 16, 1},
      {1920, 1080, 1, 1024, 32, 32, 1},
      {100, 100, 100, 512, 8, 8, 8},
      {5, 3, 1, 256, 5, 3, 1},
      {UINT64_MAX, 1, 1, UINT64_MAX, UINT64_MAX, 1, 1},
  };
  for (size_t i = 0; i < COUNT(rows); i++) {
    heddle_group_size size = optimal(rows[i][0], rows[i][1], rows[i][2], rows[i][3]);
    assert_size(size, rows[i][4], rows[i][5], rows[i][6]);
  }
  assert_int_equal(heddle_group_size_optimal(0, 1, 1, 256, NULL, &SIZE(0)), HEDDLE_INVALID);
  assert_int_equal(heddle_group_size_optimal(8, 1, 1, 0, NULL, &SIZE(0)), HEDDLE_INVALID);
}

TEST(the_optimal_size_is_within_the_limits_and_no_axis_could_double) {
  for (int round = 0; round < 100000; round++) {
    uint64_t grid[3] = {random_axis(), random_axis(), random_axis()};
    uint64_t extent[3] = {random_axis(), random_axis(), random_axis()};
    uint64_t limit = random_axis();
    heddle_group_size size;
    assert_int_equal(heddle_group_size_optimal(grid[0], grid[1], grid[2], limit, extent, &size), 0);
    const uint64_t axes[3] = {size.x, size.y, size.z};
    wide total = (wide)size.x * size.y * size.z;
    assert_true(total <= limit);
    for (int axis = 0; axis < 3; axis++) {
      assert_in_range(axes[axis], 1, grid[axis]);
      assert_in_range(axes[axis], 1, extent[axis]);
      assert_true(axes[axis] == grid[axis] || __builtin_popcountll(axes[axis]) == 1);
      assert_true(axes[axis] == grid[axis] || 2 * axes[axis] > extent[axis] || 2 * total > limit);
    }
  }
}

TEST(ceiling_division_does_not_overflow) {
  for (int round = 0; round < 100000; round++) {
    uint64_t dividend = round % 2 ? random_axis() - 1 : UINT64_MAX - random_axis() + 1;
    uint64_t divisor = round % 3 ? random_axis() : UINT64_MAX - random_axis() + 1;
    assert_int_equal(heddle_ceil_div(dividend, divisor), ((wide)dividend + divisor - 1) / divisor);
  }
  assert_int_equal(heddle_ceil_div(5, 0), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(constructors_take_only_axes_above_zero),
      cmocka_unit_test(presets_and_their_texts),
      cmocka_unit_test(properties_follow_the_model),
      cmocka_unit_test(a_product_that_wraps_is_not_valid),
      cmocka_unit_test(parsing_takes_the_usual_spellings_and_nothing_else),
      cmocka_unit_test(the_optimal_size_of_common_grids),
      cmocka_unit_test(the_optimal_size_is_within_the_limits_and_no_axis_could_double),
      cmocka_unit_test(ceiling_division_does_not_overflow),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
