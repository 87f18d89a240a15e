#include "proto/messages/rules.h"
#include "tests/unit/support.h"

#include <string.h>

/* `start`, padded with letters to `length`. Valid until the next call. */
static char *padded(const char *start, size_t length) {
  static char text[2 * MAX_OPTION_BYTES];
  memset(text, 'a', length);
  text[length] = '\0';
  for (size_t i = 0; start[i]; i++)
    text[i] = start[i];
  return text;
}

static void check_all(bool (*rule)(const char *), bool expected, const char *const *texts) {
  for (; *texts; texts++)
    if (rule(*texts) != expected)
      fail_msg("\"%s\" was %s", *texts, expected ? "refused" : "accepted");
}
#define CHECK_ALL(rule, expected, ...)                                                             \
  check_all(rule, expected, (const char *[]){__VA_ARGS__, NULL})

TEST(labels_are_short_plain_words) {
  CHECK_ALL(label_valid, true, "x", "Run_2.out-b", padded("", 64));
  CHECK_ALL(label_valid, false, "", "a b", "a/b", "a\n", "\xc3\xa9", padded("", 65));
}

TEST(only_listed_options_are_allowed) {
  CHECK_ALL(option_allowed, true, "-w", "-Werror", "-cl-mad-enable", "-cl-std=CL1.2", "-DN",
            "-D_n2=", "-DN=a b", "-DF(x)=x", "-UN", "-Imy headers",
            padded("-D", 2 + MAX_OPTION_BYTES));
  CHECK_ALL(option_allowed, false, "", "-", "w", "-D", "-U", "-I", "-D2N", "-D=1", "-DN -w",
            "-UN=1", "-DN=1\n#error", "-DN=1\r", "-w -w", "-cl-mad-enablex", "-cl-", "-Xclang",
            "-include", "@file", padded("-D", 3 + MAX_OPTION_BYTES));
  CHECK_ALL(option_for_preprocessor, true, "-DN", "-UN", "-I.");
  CHECK_ALL(option_for_preprocessor, false, "", "-", "-w", "-Werror", "-cl-mad-enable");
}

TEST(options_that_change_code_are_allowed_and_those_that_name_files_are_not) {
  CHECK_ALL(option_allowed, true, "-cl-std=CL3.0", "-cl-std=CLC++2021", "-g", "-cl-no-subgroup-ifp",
            "-cl-nv-maxrregcount=32", "-cl-nv-arch sm_90a", "-nv-line-info", "-O3", "-Wno-unused",
            "-fno-bin-source", "-mllvm -inline-threshold=9", "-cl-intel-256-GRF-per-thread",
            "-include my/a.h");
  CHECK_ALL(option_allowed, false, "-cl-std=CL3.0 -o", "-cl-nv-arch", "-cl-nv-arch -o", "-O3 x",
            "-cl-nv-maxrregcount=", "-cl-nv-maxrregcount=/a", "-save-temps", "-s", "-o",
            "-fplugin=a", "-fpass-plugin=a", "-mllvm -load=a", "-Wl,a", "-Wp,-MD,a", "-include-pch",
            "-include a\"", "-fpack-struct", "-x spir");
  CHECK_ALL(option_for_preprocessor, true, "-include a.h", "--same-file=a.h///b/a.h");
}

TEST(a_fill_takes_whole_patterns_of_a_power_of_two) {
  for (size_t size = 0; size <= 512; size++) {
    bool listed = size == 1 || size == 2 || size == 4 || size == 8 || size == 16 || size == 32 ||
                  size == 64 || size == 128;
    assert_int_equal(fill_valid(3 * size, 5 * size, size), listed);
  }
  assert_false(fill_valid(2, 8, 4));
  assert_false(fill_valid(4, 6, 4));
}

TEST(ranges_fit_without_wrapping) {
  const uint64_t edges[] = {0, 1, 2, 3, INT64_MAX, UINT64_MAX - 1, UINT64_MAX};
  for (size_t i = 0; i < COUNT(edges); i++)
    for (size_t j = 0; j < COUNT(edges); j++)
      for (size_t k = 0; k < COUNT(edges); k++)
        assert_int_equal(range_fits(edges[i], edges[j], edges[k]),
                         (unsigned __int128)edges[i] + edges[j] <= edges[k]);
}

TEST(a_span_matches_a_walk_over_its_box) {
  for (int round = 0; round < 20000; round++) {
    uint64_t width = random_below(4), height = random_below(4), depth = random_below(4);
    uint64_t row_pitch = random_below(6), slice_pitch = random_below(20);
    uint64_t end = 0;
    bool ascending = true;
    /* Pitches must leave room for one more row and slice, even where there is only one. */
    for (uint64_t i = 0; i < width * height * depth; i++) {
      uint64_t at = i % width + i / width % height * row_pitch + i / width / height * slice_pitch;
      ascending &= at >= end && row_pitch >= width && (i >= width * height || at < slice_pitch);
      end = at + 1;
    }
    assert_int_equal(box_span(width, height, depth, row_pitch, slice_pitch), ascending ? end : 0);
  }
  assert_int_equal(box_span(1, 3, 1, UINT64_C(1) << 63, UINT64_MAX), 0);
  assert_int_equal(box_span(2, 1, 2, 2, UINT64_MAX), 0);
}

TEST(layouts_are_bounded) {
  Hd__Layout layout = HD__LAYOUT__INIT;
  layout.n_shape = MAX_RANK;
  layout.fields = padded("", MAX_LAYOUT_TEXT);
  assert_true(layout_valid(&layout));
  layout.n_shape++;
  assert_false(layout_valid(&layout));
  layout.n_shape--;
  layout.fields = padded("", MAX_LAYOUT_TEXT + 1);
  assert_false(layout_valid(&layout));
}

TEST(a_reflection_has_no_stray_index_and_no_cycle) {
  Hd__Type scalar = HD__TYPE__INIT, array = HD__TYPE__INIT, record = HD__TYPE__INIT;
  Hd__Member member = HD__MEMBER__INIT;
  Hd__Argument argument = HD__ARGUMENT__INIT;
  Hd__Kernel kernel = HD__KERNEL__INIT;
  Hd__Reflection reflection = HD__REFLECTION__INIT;
  array.kind = HD__TYPE__KIND__ARRAY;
  member.type = 1;
  record.members = (Hd__Member *[]){&member};
  argument.type = 2;
  kernel.arguments = (Hd__Argument *[]){&argument};
  reflection.types = (Hd__Type *[]){&scalar, &array, &record};
  reflection.kernels = (Hd__Kernel *[]){&kernel};
  record.n_members = kernel.n_arguments = reflection.n_kernels = 1;
  reflection.n_types = 3;

  uint32_t *const indices[] = {&array.element, &member.type, &argument.type};
  for (size_t i = 0; i < COUNT(indices); i++) {
    ++*indices[i];
    assert_false(reflection_valid(&reflection));
    --*indices[i];
    assert_true(reflection_valid(&reflection));
  }
  kernel.n_required_group_size = 2;
  assert_false(reflection_valid(&reflection));
  kernel.n_required_group_size = 0;
  argument.kind = (Hd__Argument__Kind)-1;
  assert_false(reflection_valid(&reflection));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(labels_are_short_plain_words),
      cmocka_unit_test(only_listed_options_are_allowed),
      cmocka_unit_test(options_that_change_code_are_allowed_and_those_that_name_files_are_not),
      cmocka_unit_test(a_fill_takes_whole_patterns_of_a_power_of_two),
      cmocka_unit_test(ranges_fit_without_wrapping),
      cmocka_unit_test(a_span_matches_a_walk_over_its_box),
      cmocka_unit_test(layouts_are_bounded),
      cmocka_unit_test(a_reflection_has_no_stray_index_and_no_cycle),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
