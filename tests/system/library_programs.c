/* Building programs: sources, headers, options and errors. */
#include "fixture.h"

#include <string.h>

static const char *const store_value = "kernel void store(global int *x) { x[0] = VALUE; }\n";

static heddle_status build(struct session *session, heddle_build_options options) {
  options.size = sizeof options;
  options.devices = only_device(&session->device);
  return heddle_program_build(session->connection, &options, &session->program);
}

static heddle_status build_with(struct session *session, const char *option) {
  return build(session, (heddle_build_options){
                            .source = store_value, .options = &option, .option_count = 1});
}

static void assert_stores(struct session *session, int expected) {
  heddle_buffer *x = new_iota(session, 1);
  enqueue_one(session, session->queue, "store", x);
  assert_holds(session->queue, x, &expected);
}

static void each_set_of_options_is_a_program_of_its_own(void **state) {
  struct session *session = *state;
  assert_ok(build_with(session, "-DVALUE=5"));
  assert_stores(session, 5);
  assert_ok(build_with(session, "-DVALUE=3 + 4"));
  assert_stores(session, 7);
  assert_ok(build_with(session, "-DVALUE=5"));
  assert_stores(session, 5);
  const heddle_program_info *info;
  assert_ok(heddle_program_describe(session->program, &info));
  assert_true(info->cache_hit);
  assert_int_equal(info->kernel_count, 1);
  assert_string_equal(info->kernels[0]->name, "store");
}

static void headers_need_not_be_files(void **state) {
  struct session *session = *state;
  heddle_header headers[] = {{"outer.h", "#include \"lib/inner.h\"\n#define VALUE (INNER + 1)\n"},
                             {"lib/inner.h", "#define INNER 20\n"}};
  const heddle_build_options options = {
      .source = "#include \"outer.h\"\nkernel void store(global int *x) { x[0] = VALUE; }\n",
      .headers = headers,
      .header_count = COUNT(headers)};
  assert_ok(build(session, options));
  assert_stores(session, 21);
  headers[1].text = "#define INNER 30\n";
  assert_ok(build(session, options));
  assert_stores(session, 31);
}

static void a_build_error_shows_file_line_and_caret(void **state) {
  struct session *session = *state;
  const heddle_program *before = session->program;
  const heddle_build_options options = {.path = "mine.cl",
                                        .source = "kernel void k() {\n  missing = 1;\n}\n"};
  assert_refused(build(session, options), HEDDLE_BUILD_FAILED, "mine.cl:2:3");
  assert_contains(heddle_error(), "  missing = 1;\n  ^");
  assert_ptr_equal(session->program, before);
}

static void warnings_outlast_the_first_build(void **state) {
  struct session *session = *state;
  for (int round = 0; round < 2; round++) {
    const heddle_program_info *info;
    assert_ok(build(session, (heddle_build_options){.source = "#warning mind the gap\n"
                                                              "kernel void k(int unused) {}\n"}));
    assert_ok(heddle_program_describe(session->program, &info));
    assert_contains(info->log, "mind the gap");
  }
}

static void unlisted_and_unfinished_options_are_refused(void **state) {
  assert_refused(build_with(*state, "-fno-such-option"), HEDDLE_INVALID, "-fno-such-option");
  assert_refused(build_with(*state, "-D"), HEDDLE_INVALID, "-D");
}

static void what_is_missing_is_named(void **state) {
  struct session *session = *state;
  heddle_program *program;
  heddle_kernel *kernel;
  assert_refused(heddle_program_open(session->connection, "absent.cl", &program), HEDDLE_NOT_FOUND,
                 "absent.cl");
  assert_refused(heddle_kernel_create(session->program, "absent", &kernel), HEDDLE_NOT_FOUND,
                 "absent");
  assert_refused(build(session, (heddle_build_options){.source = "#include \"absent.h\"\n"}),
                 HEDDLE_BUILD_FAILED, "absent.h");
}

static void a_kernel_outlives_its_program(void **state) {
  struct session *session = *state;
  heddle_kernel *kernel = new_kernel(session, "add");
  heddle_program_release(session->program);
  heddle_buffer *x = new_iota(session, 64);
  assert_ok(heddle_set_buffer(kernel, "x", x));
  assert_ok(heddle_set_int(kernel, "amount", 2));
  assert_ok(heddle_launch(session->queue, kernel, GRID(.extent = {64}), NULL, NULL));
  assert_sequence(session->queue, x, 2, 1);
}

static void the_cache_lists_what_was_built(void **state) {
  struct session *session = *state;
  const heddle_cache_info *cache;
  assert_ok(heddle_cache_query(session->connection, &cache));
  bool listed = false;
  for (size_t i = 0; i < cache->count; i++)
    listed |= strstr(cache->items[i]->path, "library.cl") && cache->items[i]->bytes > 0;
  assert_true(listed);
  assert_in_range(cache->bytes, 1, cache->limit_bytes);
  heddle_free(cache);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(each_set_of_options_is_a_program_of_its_own),
      TEST(headers_need_not_be_files),
      TEST(a_build_error_shows_file_line_and_caret),
      TEST(warnings_outlast_the_first_build),
      TEST(unlisted_and_unfinished_options_are_refused),
      TEST(what_is_missing_is_named),
      TEST(a_kernel_outlives_its_program),
      TEST(the_cache_lists_what_was_built),
  };
  return fixture_run(tests, COUNT(tests), NULL);
}
