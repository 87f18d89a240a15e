/* Setting a kernel's arguments, and what reflection says about them. */
#include "fixture.h"

#include <math.h>

/* As in kernels/library.cl. */
struct settings {
  int8_t tag;
  float gain;
  int16_t taps[3];
  int64_t total;
};

static void scalars_are_converted_to_their_types(void **state) {
  struct session *session = *state;
  static const char *const names[] = {"c", "uc", "s", "us", "i", "ui", "l", "ul", "f", "d"};
  const double expected[] = {INT8_MIN,   UINT8_MAX, INT16_MIN, UINT16_MAX, INT32_MIN,
                             UINT32_MAX, -0x1p63,   0x1p62,    0.1F,       0.1};
  heddle_kernel *kernel = new_kernel(session, "scalars");
  heddle_buffer *out = new_buffer(session, sizeof expected, NULL);
  assert_ok(heddle_set_buffer(kernel, "out", out));
  for (size_t i = 0; i < 8; i++)
    assert_ok(heddle_set_int(kernel, names[i], (int64_t)expected[i]));
  assert_ok(heddle_set_float(kernel, "f", 0.1));
  assert_ok(heddle_set_float(kernel, "d", 0.1));
  assert_ok(heddle_launch(session->queue, kernel, GRID(.extent = {1}), NULL, NULL));
  assert_holds(session->queue, out, expected);

  for (size_t i = 0; i < 8; i++)
    assert_ok(heddle_set_float(kernel, names[i], 3));
  assert_ok(heddle_set_int(kernel, "f", 3));
  assert_ok(heddle_set_int(kernel, "d", 3));
  assert_ok(heddle_launch(session->queue, kernel, GRID(.extent = {1}), NULL, NULL));
  assert_holds(session->queue, out, (double[]){3, 3, 3, 3, 3, 3, 3, 3, 3, 3});
}

static void a_conversion_that_changes_the_value_is_refused(void **state) {
  heddle_kernel *kernel = new_kernel(*state, "scalars");
  assert_refused(heddle_set_int(kernel, "uc", 256), HEDDLE_INVALID, "uc");
  assert_status(heddle_set_int(kernel, "c", -129), HEDDLE_INVALID);
  assert_status(heddle_set_int(kernel, "ul", -1), HEDDLE_INVALID);
  assert_status(heddle_set_int(kernel, "i", INT64_C(1) << 31), HEDDLE_INVALID);
  assert_status(heddle_set_float(kernel, "i", 1.5), HEDDLE_INVALID);
  assert_status(heddle_set_float(kernel, "i", NAN), HEDDLE_INVALID);
  assert_status(heddle_set_float(kernel, "l", 0x1p63), HEDDLE_INVALID);
  assert_status(heddle_set_float(kernel, "f", 1e300), HEDDLE_INVALID);
  assert_ok(heddle_set_float(kernel, "f", INFINITY));
}

static void vectors_and_structs_go_as_bytes(void **state) {
  struct session *session = *state;
  const float vector[4] = {1, 2, 3};
  const struct settings settings = {.tag = -4, .gain = 0.5F, .taps = {6, 0, 7}, .total = 1L << 40};
  const float expected[] = {1, 2, 3, -4, 0.5F, 6, 7, 0x1p40F};
  heddle_kernel *kernel = new_kernel(session, "compound");
  heddle_buffer *out = new_buffer(session, sizeof expected, NULL);
  uint32_t index;
  assert_ok(heddle_argument_index(kernel, "s", &index));
  assert_int_equal(index, 2);
  assert_ok(heddle_set_buffer_at(kernel, 0, out));
  assert_ok(heddle_set_bytes(kernel, "v", vector, sizeof vector));
  assert_ok(heddle_set_bytes_at(kernel, index, &settings, sizeof settings));
  assert_ok(heddle_launch(session->queue, kernel, GRID(.extent = {1}), NULL, NULL));
  assert_holds(session->queue, out, expected);
}

static void reflection_gives_the_device_layout(void **state) {
  const heddle_kernel_info *info;
  assert_ok(heddle_kernel_describe(new_kernel(*state, "compound"), &info));
  assert_true(info->reflected);
  assert_int_equal(info->argument_count, 3);
  const heddle_type *vector = info->arguments[1]->type;
  assert_int_equal(vector->kind, HEDDLE_TYPE_VECTOR);
  assert_int_equal(vector->scalar, HEDDLE_FLOAT);
  assert_int_equal(vector->count, 3);
  assert_int_equal(vector->size, 16);
  const heddle_type *settings = info->arguments[2]->type;
  assert_int_equal(settings->kind, HEDDLE_TYPE_STRUCT);
  assert_int_equal(settings->size, sizeof(struct settings));
  assert_int_equal(settings->count, 4);
  assert_string_equal(settings->members[2]->name, "taps");
  assert_int_equal(settings->members[2]->type->element->scalar, HEDDLE_SHORT);
  assert_int_equal(settings->members[3]->offset, offsetof(struct settings, total));
}

static void reflection_says_what_a_kernel_touches(void **state) {
  const heddle_kernel_info *info;
  assert_ok(heddle_kernel_describe(new_kernel(*state, "twice"), &info));
  assert_string_equal(info->signature, "twice(global const int *in, global int *out)");
  assert_true(info->arguments[0]->may_read && !info->arguments[0]->may_write);
  assert_true(info->arguments[1]->may_write);
  assert_false(info->uses_groups);
  assert_ok(heddle_kernel_describe(new_kernel(*state, "reverse_groups"), &info));
  assert_int_equal(info->arguments[1]->kind, HEDDLE_ARGUMENT_LOCAL);
  assert_true(info->uses_groups);
}

static void constant_memory_takes_a_buffer(void **state) {
  struct session *session = *state;
  const int table[] = {9, 7, 5, 3};
  heddle_kernel *kernel = new_kernel(session, "look_up");
  heddle_buffer *x = new_iota(session, 4);
  assert_ok(heddle_set_buffer(kernel, "table", new_buffer(session, sizeof table, table)));
  assert_ok(heddle_set_buffer(kernel, "x", x));
  assert_ok(heddle_launch(session->queue, kernel, GRID(.extent = {4}), NULL, NULL));
  assert_holds(session->queue, x, table);
}

static void local_memory_is_per_group(void **state) {
  struct session *session = *state;
  heddle_kernel *kernel = new_kernel(session, "reverse_groups");
  heddle_buffer *x = new_iota(session, 8);
  assert_ok(heddle_set_buffer(kernel, "x", x));
  assert_ok(heddle_set_local(kernel, "stage", 4 * sizeof(int)));
  assert_ok(heddle_launch(session->queue, kernel, GRID(.extent = {8}, .local = {4}), NULL, NULL));
  assert_holds(session->queue, x, (int[]){3, 2, 1, 0, 7, 6, 5, 4});

  heddle_status status = heddle_set_local_at(kernel, 1, UINT64_C(1) << 40);
  if (status == HEDDLE_OK)
    status = heddle_launch(session->queue, kernel, GRID(.extent = {8}, .local = {4}), NULL, NULL);
  assert_refused(status, HEDDLE_LIMIT, "stage");
}

static void a_null_buffer_is_a_null_pointer(void **state) {
  struct session *session = *state;
  heddle_kernel *kernel = new_kernel(session, "is_null");
  heddle_buffer *out = new_iota(session, 1);
  assert_ok(heddle_set_buffer(kernel, "out", out));
  assert_ok(heddle_set_buffer(kernel, "maybe", out));
  assert_ok(heddle_launch(session->queue, kernel, GRID(.extent = {1}), NULL, NULL));
  assert_holds(session->queue, out, (int[]){1});
  assert_ok(heddle_set_buffer(kernel, "maybe", NULL));
  assert_ok(heddle_launch(session->queue, kernel, GRID(.extent = {1}), NULL, NULL));
  assert_holds(session->queue, out, (int[]){2});
}

static void a_launch_copies_the_arguments(void **state) {
  struct session *session = *state;
  heddle_kernel *kernel = new_kernel(session, "add");
  heddle_event *gate = new_user_event(session);
  heddle_buffer *buffers[] = {new_iota(session, 64), new_iota(session, 64)};
  for (int i = 0; i < 2; i++) {
    assert_ok(heddle_set_buffer(kernel, "x", buffers[i]));
    assert_ok(heddle_set_int(kernel, "amount", 10 + i));
    assert_ok(heddle_launch(session->queue, kernel, GRID(.extent = {64}), AFTER(gate), NULL));
  }
  assert_ok(heddle_set_int(kernel, "amount", 99));
  assert_ok(heddle_user_event_complete(gate, HEDDLE_OK));
  assert_sequence(session->queue, buffers[0], 10, 1);
  assert_sequence(session->queue, buffers[1], 11, 1);
}

static void wrong_arguments_are_named_with_the_signature(void **state) {
  struct session *session = *state;
  const char *signature = "add(global int *x, int amount)";
  heddle_kernel *kernel = new_kernel(session, "add");
  heddle_buffer *x = new_iota(session, 4);
  assert_refused(heddle_set_int(kernel, "amonut", 1), HEDDLE_NOT_FOUND, "amonut");
  assert_contains(heddle_error(), signature);
  assert_refused(heddle_set_int(kernel, "x", 1), HEDDLE_INVALID, signature);
  assert_refused(heddle_set_buffer(kernel, "amount", x), HEDDLE_INVALID, signature);
  assert_refused(heddle_set_local(kernel, "x", 16), HEDDLE_INVALID, signature);
  assert_refused(heddle_set_bytes(kernel, "amount", &(int64_t){1}, 8), HEDDLE_INVALID, "amount");
  assert_int_not_equal(heddle_set_bytes_at(kernel, 2, &(int){1}, 4), HEDDLE_OK);
  assert_ok(heddle_set_buffer(kernel, "x", x));
  assert_refused(heddle_launch(session->queue, kernel, GRID(.extent = {4}), NULL, NULL),
                 HEDDLE_INVALID, signature);
  assert_sequence(session->queue, x, 0, 1);
}

static void another_connections_buffer_is_refused(void **state) {
  struct session other;
  session_open(&other, &test_daemon);
  assert_status(heddle_set_buffer(new_kernel(*state, "add"), "x", new_iota(&other, 4)),
                HEDDLE_INVALID);
  session_close(&other);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(scalars_are_converted_to_their_types),
      TEST(a_conversion_that_changes_the_value_is_refused),
      TEST(vectors_and_structs_go_as_bytes),
      TEST(reflection_gives_the_device_layout),
      TEST(reflection_says_what_a_kernel_touches),
      TEST(constant_memory_takes_a_buffer),
      TEST(local_memory_is_per_group),
      TEST(a_null_buffer_is_a_null_pointer),
      TEST(a_launch_copies_the_arguments),
      TEST(wrong_arguments_are_named_with_the_signature),
      TEST(another_connections_buffer_is_refused),
  };
  return fixture_run(tests, COUNT(tests), NULL);
}
