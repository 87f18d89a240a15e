/* Dispatch by work items, and variants. */
#include "fixture.h"
#include "tests/support/places.h"

#define VARIANTS(...)                                                                              \
  (&(heddle_variants){COUNT(((heddle_kernel *[]){__VA_ARGS__})), (heddle_kernel *[]){__VA_ARGS__}})
#define ITEMS(...) GRID(.extent = {__VA_ARGS__}, .unit = HEDDLE_EXTENT_ITEMS)

enum { N = 100 };

/* From kernels/dispatch.cl, behind a program that lacks it. */
static heddle_kernel *find(struct session *session, const char *name) {
  heddle_program *programs[] = {session->program, NULL};
  const struct path source = build_path("tests/system/kernels/dispatch.cl");
  heddle_build_options options = HEDDLE_OPTIONS(heddle_build_options, .path = source.text,
                                                .devices = only_device(&session->device));
  heddle_kernel *kernel;
  assert_ok(heddle_program_build(session->connection, &options, &programs[1]));
  assert_refused(heddle_kernel_find(programs, 2, "absent", &kernel), HEDDLE_NOT_FOUND, "'absent'");
  assert_ok(heddle_kernel_find(programs, 2, name, &kernel));
  return kernel;
}

static heddle_buffer *set_arguments(struct session *session, heddle_kernel *kernel, int base) {
  heddle_buffer *out = new_buffer(session, N * sizeof(int), NULL);
  assert_ok(heddle_set_int(kernel, "n", N));
  assert_ok(heddle_set_int(kernel, "base", base));
  assert_ok(heddle_set_buffer(kernel, "out", out));
  return out;
}

static size_t choose(struct session *session, const heddle_variants *variants,
                     const heddle_launch_options *options) {
  size_t chosen;
  assert_ok(heddle_variants_choose(session->queue, variants, options, &chosen));
  return chosen;
}

static void a_dispatch_rounds_up_to_the_kernels_groups(void **state) {
  struct session *session = *state;
  heddle_kernel *kernel = find(session, "by8x4");
  heddle_group_size size;
  assert_ok(heddle_kernel_group_size(kernel, &size));
  assert_true(heddle_group_size_equal(size, (heddle_group_size){8, 4, 1}));
  assert_refused(heddle_kernel_group_size(find(session, "any_size"), &size), HEDDLE_NOT_FOUND,
                 "heddle_launch_grid");

  heddle_buffer *out = set_arguments(session, kernel, 0);
  heddle_event *done;
  const heddle_job_info *job;
  assert_refused(heddle_dispatch(session->queue, kernel, N, 0, 1, NULL, NULL), HEDDLE_INVALID,
                 "size of 0");
  assert_ok(heddle_dispatch(session->queue, kernel, N, 1, 1, NULL, &done));
  assert_sequence(session->queue, out, 84, 0);
  assert_ok(heddle_event_job(done, &job));
  assert_memory_equal(job->grid->global, ((uint64_t[]){104, 4, 1}), sizeof job->grid->global);
  heddle_free(job);
}

static void the_choice_is_the_first_that_pads_least(void **state) {
  struct session *session = *state;
  const heddle_variants *variants = VARIANTS(find(session, "by64"), find(session, "by8x4"),
                                             find(session, "by48"), find(session, "by10"));
  const uint64_t sizes[][2] = {{64, 1}, {8, 4}, {48, 1}, {10, 1}};
  for (uint64_t y = 1; y <= 8; y++)
    for (uint64_t x = 1; x <= 200; x++) {
      size_t best = 0;
      uint64_t least = UINT64_MAX;
      for (size_t i = 0; i < COUNT(sizes); i++) {
        uint64_t covered[2] = {x, y};
        for (int axis = 0; axis < 2; axis++)
          while (covered[axis] % sizes[i][axis])
            covered[axis]++;
        if (covered[0] * covered[1] < least) {
          least = covered[0] * covered[1];
          best = i;
        }
      }
      assert_int_equal(choose(session, variants, ITEMS(x, y)), best);
      size_t exact = best;
      assert_status(
          heddle_variants_choose(session->queue, variants, GRID(.extent = {x, y}), &exact),
          least == x * y ? HEDDLE_OK : HEDDLE_INVALID);
      assert_int_equal(exact, best);
    }
}

static void a_variant_that_cannot_run_is_passed_over(void **state) {
  struct session *session = *state;
  heddle_kernel *staged = find(session, "staged");
  const heddle_variants *variants =
      VARIANTS(staged, find(session, "by64"), find(session, "any_size"));
  assert_int_equal(choose(session, variants, ITEMS(64)), 0);
  assert_int_equal(choose(session, variants, ITEMS(63)), 2);
  assert_int_equal(choose(session, variants, GRID(.extent = {64}, .local = {64})), 1);
  assert_ok(heddle_set_local(staged, "stage", UINT64_MAX));
  assert_int_equal(choose(session, variants, ITEMS(64)), 1);

  size_t chosen;
  const heddle_variants two = {2, variants->kernels};
  assert_refused(heddle_variants_choose(session->queue, &two, GRID(.extent = {16}), &chosen),
                 HEDDLE_INVALID, "staged: staged needs");
  assert_contains(heddle_error(), "by64: the global size 16 is not a multiple");
  assert_refused(heddle_variants_choose(session->queue, &(heddle_variants){0}, ITEMS(1), &chosen),
                 HEDDLE_INVALID, "empty");
}

static void variants_share_the_arguments_that_agree(void **state) {
  struct session *session = *state;
  heddle_kernel *first = find(session, "by64");
  heddle_kernel *second = find(session, "any_size");
  heddle_buffer *out = set_arguments(session, first, 0);
  for (int base = 1000; base <= 2000; base += 1000) {
    assert_ok(heddle_set_int(first, "base", base));
    assert_ok(
        heddle_variants_launch(session->queue, VARIANTS(first, second), ITEMS(N), NULL, NULL));
    assert_sequence(session->queue, out, base + 1, 0);
  }
  assert_ok(heddle_set_int(second, "base", 7));
  assert_ok(heddle_variants_launch(session->queue, VARIANTS(first, second), ITEMS(N), NULL, NULL));
  assert_sequence(session->queue, out, 8, 0);
  assert_refused(heddle_variants_launch(session->queue,
                                        VARIANTS(first, find(session, "other_type")), ITEMS(N),
                                        NULL, NULL),
                 HEDDLE_INVALID, "'base' is not set");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(a_dispatch_rounds_up_to_the_kernels_groups),
      TEST(the_choice_is_the_first_that_pads_least),
      TEST(a_variant_that_cannot_run_is_passed_over),
      TEST(variants_share_the_arguments_that_agree),
  };
  return fixture_run(tests, COUNT(tests), NULL);
}
