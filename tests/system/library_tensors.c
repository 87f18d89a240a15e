/* Binding tensors, converting images, and what is bundled. */
#include "fixture.h"

#include "tests/support/places.h"

#define TENSOR(...) (&(heddle_tensor)HEDDLE_OPTIONS(heddle_tensor, __VA_ARGS__))
#define SHAPE(...) (&(heddle_shape){__VA_ARGS__})

static heddle_kernel *build_kernel(struct session *session, const char *path, const char *source,
                                   const char *name) {
  heddle_build_options options =
      HEDDLE_OPTIONS(heddle_build_options, .path = path, .source = source,
                     .devices = only_device(&session->device));
  heddle_program *program;
  heddle_kernel *kernel;
  assert_ok(heddle_program_build(session->connection, &options, &program));
  assert_ok(heddle_kernel_create(program, name, &kernel));
  return kernel;
}

static heddle_kernel *tensor_kernel(struct session *session, const char *name) {
  const struct path source = build_path("tests/system/kernels/tensors.cl");
  return build_kernel(session, source.text, NULL, name);
}

static heddle_buffer *new_image(struct session *session, const char *format, uint64_t width,
                                uint64_t height, const void *pixels) {
  const heddle_format_info *info;
  heddle_buffer *image;
  assert_ok(heddle_format_find(format, &info));
  heddle_image plane = HEDDLE_OPTIONS(heddle_image, .type = HEDDLE_IMAGE_2D, .format = info->format,
                                      .extent = {width, height});
  assert_ok(heddle_image_create(session->connection, &plane, pixels, &image));
  return image;
}

static void assert_bound(struct session *session, heddle_kernel *measure,
                         const uint64_t expected[6]) {
  heddle_buffer *out = new_buffer(session, 6 * sizeof *expected, NULL);
  assert_ok(heddle_set_buffer(measure, "out", out));
  assert_ok(heddle_launch(session->queue, measure, GRID(.extent = {1}), NULL, NULL));
  assert_holds(session->queue, out, expected);
}

static void a_handle_moves_a_tensor_through_its_buffer(void **state) {
  struct session *session = *state;
  heddle_kernel *affine = tensor_kernel(session, "affine");
  heddle_buffer *x = new_buffer(session, 5 * sizeof(float), (float[]){9, 1, 2, 10, 20});
  heddle_buffer *y = new_buffer(session, 6 * sizeof(float), NULL);
  uint32_t in, out;
  assert_ok(heddle_argument_index(affine, "x", &in));
  assert_ok(heddle_argument_index(affine, "y", &out));
  assert_ok(heddle_set_tensor_data_at(affine, out, y));
  for (uint64_t i = 0; i < 2; i++) {
    assert_ok(heddle_set_tensor_at(affine, in,
                                   TENSOR(.data = x, .shape = {1, 1, 1, 2}, .offset = 1 + 2 * i)));
    assert_ok(heddle_set_tensor_shape_at(affine, out, SHAPE(1, 1, 1, 2), 4 * i));
    assert_ok(heddle_launch(session->queue, affine, GRID(.extent = {1}), NULL, NULL));
  }
  assert_holds(session->queue, y, (float[]){3, 5, 0, 0, 30, 50});
}

static void an_overrun_is_refused_whichever_half_comes_last(void **state) {
  struct session *session = *state;
  heddle_kernel *kernel = tensor_kernel(session, "measure");
  heddle_buffer *large = new_buffer(session, 29 * sizeof(float), NULL);
  heddle_buffer *small = new_buffer(session, 29 * sizeof(float) - 1, NULL);
  assert_ok(heddle_set_tensor_shape(kernel, "x", SHAPE(1, 2, 3, 4), 5));
  assert_refused(heddle_set_tensor_data(kernel, "x", small), HEDDLE_INVALID,
                 "1x2x3x4 at offset 5 overruns its buffer: it needs 29 elements, and there are 28");
  assert_refused(heddle_set_buffer(kernel, "x", small), HEDDLE_INVALID, "overruns");
  assert_refused(heddle_set_buffer(kernel, "x", NULL), HEDDLE_INVALID, "cannot be null");
  assert_ok(heddle_set_tensor_data(kernel, "x", large));

  static const uint64_t wrong[][5] = {{1, 2, 3, 4, 6},
                                      {1, 1, 1, 1, 1UL << 32},
                                      {1, 1, 1, 1, 1UL << 62},
                                      {1, 1, 1, 2, UINT64_MAX},
                                      {65536, 65536, 65536, 65536, 0}};
  for (size_t i = 0; i < COUNT(wrong); i++) {
    heddle_shape shape = {wrong[i][0], wrong[i][1], wrong[i][2], wrong[i][3]};
    heddle_tensor *whole = TENSOR(.data = large, .shape = shape, .offset = wrong[i][4]);
    assert_refused(heddle_set_tensor_shape(kernel, "x", &shape, wrong[i][4]), HEDDLE_INVALID,
                   "overruns");
    assert_refused(heddle_set_tensor(kernel, "x", whole), HEDDLE_INVALID, "overruns");
    assert_refused(heddle_set_bytes(kernel, "x_shape", wrong[i], sizeof wrong[i]), HEDDLE_INVALID,
                   "overruns");
  }
  assert_refused(heddle_set_tensor_shape(kernel, "x", SHAPE(.h = 2, .w = 3), 0), HEDDLE_INVALID,
                 "at least 1");
  assert_bound(session, kernel, (uint64_t[]){1, 2, 3, 4, 5, 24});

  assert_ok(heddle_set_tensor(kernel, "x", TENSOR(.data = small, .shape = {2, 7, 1, 2})));
  assert_bound(session, kernel, (uint64_t[]){2, 7, 1, 2, 0, 28});
}

static void variants_that_share_halves_cannot_overrun(void **state) {
  struct session *session = *state;
  heddle_kernel *kernels[] = {tensor_kernel(session, "measure"), tensor_kernel(session, "measure")};
  heddle_variants variants = {.kernels = kernels, .count = COUNT(kernels)};
  assert_ok(heddle_set_buffer(kernels[0], "out", new_buffer(session, 48, NULL)));
  assert_ok(heddle_set_tensor_shape(kernels[0], "x", SHAPE(1, 1, 1, 2), 0));
  assert_ok(heddle_set_tensor_data(kernels[1], "x", new_buffer(session, sizeof(float), NULL)));
  assert_refused(heddle_variants_launch(session->queue, &variants, GRID(.extent = {1}), NULL, NULL),
                 HEDDLE_INVALID, "overruns");
}

static void a_tensor_is_one_argument_in_messages(void **state) {
  struct session *session = *state;
  heddle_kernel *kernel = tensor_kernel(session, "measure");
  heddle_buffer *data = new_buffer(session, 48, NULL);
  assert_refused(heddle_set_tensor_data(kernel, "out", data), HEDDLE_INVALID,
                 "'out' is not a tensor");
  assert_contains(heddle_error(), "measure(HEDDLE_TENSOR(const float, x), global ulong *out)");
  assert_refused(heddle_set_tensor_data_at(kernel, 3, data), HEDDLE_NOT_FOUND, "no argument 3");
  assert_refused(heddle_set_int(kernel, "x", 1), HEDDLE_INVALID, "takes a tensor");
  assert_ok(heddle_set_tensor_data(kernel, "x", data));
  assert_refused(heddle_launch(session->queue, kernel, GRID(.extent = {1}), NULL, NULL),
                 HEDDLE_INVALID, "tensor 'x' has data, but no shape");
}

static void a_tensor_in_an_image_counts_pixels(void **state) {
  struct session *session = *state;
  heddle_kernel *kernel = tensor_kernel(session, "from_image");
  heddle_buffer *image = new_image(session, "r32f", 3, 2, (float[]){0, 1, 2, 3, 4, 5});
  heddle_buffer *y = new_buffer(session, 4 * sizeof(float), NULL);
  assert_refused(heddle_set_tensor(kernel, "x", TENSOR(.data = y, .shape = {1, 1, 1, 1})),
                 HEDDLE_INVALID, "plain buffer");
  assert_ok(heddle_set_tensor_data(kernel, "x", image));
  assert_refused(heddle_set_tensor_shape(kernel, "x", SHAPE(1, 2, 2, 1), 3), HEDDLE_INVALID,
                 "needs 7 pixels, and there are 6");
  assert_refused(heddle_set_tensor_shape(kernel, "x", SHAPE(1, 1, 1, 2), 0), HEDDLE_INVALID,
                 "too many for an image of format r32f");
  assert_ok(heddle_set_tensor_shape(kernel, "x", SHAPE(1, 2, 2, 1), 2));
  assert_refused(heddle_set_image(kernel, "x", new_image(session, "r32f", 5, 1, NULL)),
                 HEDDLE_INVALID, "overruns its image");
  assert_ok(heddle_set_tensor(kernel, "y", TENSOR(.data = y, .shape = {1, 2, 2, 1})));
  assert_ok(heddle_launch(session->queue, kernel, GRID(.extent = {2, 2}), NULL, NULL));
  assert_holds(session->queue, y, (float[]){2, 3, 4, 5});
}

static void conversions_wait_their_turn(void **state) {
  struct session *session = *state;
  heddle_buffer *image = new_image(session, "rgba32f", 1, 2, (float[]){1, 2, 3, 4, 5, 6, 7, 8});
  heddle_tensor *tensor = TENSOR(.data = new_buffer(session, 5 * sizeof(float), NULL),
                                 .shape = {1, 2, 1, 2}, .offset = 1);
  heddle_conversion conversion = HEDDLE_OPTIONS(heddle_conversion, .scale = (float[]){10, 0},
                                                .bias = (float[]){1, -1}, .flip = 1);
  heddle_event *gate = new_user_event(session), *done;
  assert_ok(heddle_enqueue_image_to_tensor(session->queue, image, tensor, &conversion, AFTER(gate),
                                           &done));
  assert_ok(heddle_enqueue_tensor_to_image(session->queue, tensor, image, NULL, NULL, NULL));
  assert_status(heddle_event_poll(done), HEDDLE_PENDING);
  assert_ok(heddle_user_event_complete(gate, HEDDLE_OK));
  assert_holds(session->queue, tensor->data, (float[]){0, 51, -1, 11, -1});
  assert_holds(session->queue, image, (float[]){51, -1, 0, 1, 11, -1, 0, 1});
}

static void what_cannot_be_converted_is_refused(void **state) {
  struct session *session = *state;
  heddle_buffer *data = new_buffer(session, 5 * sizeof(float), NULL);
  heddle_buffer *image = new_image(session, "rgba8", 1, 1, NULL);
  const struct {
    heddle_buffer *image;
    heddle_shape shape;
    const char *cause;
  } cases[] = {{data, {1, 1, 1, 1}, "2D image"},
               {new_image(session, "rgba8ui", 1, 1, NULL), {1, 1, 1, 1}, "holds integers"},
               {image, {1, 1, 1, 5}, "1 to 4 channels"},
               {image, {1, 1, 2, 3}, "overruns"}};
  for (size_t i = 0; i < COUNT(cases); i++)
    assert_refused(heddle_enqueue_image_to_tensor(session->queue, cases[i].image,
                                                  TENSOR(.data = data, .shape = cases[i].shape),
                                                  NULL, NULL, NULL),
                   HEDDLE_INVALID, cases[i].cause);
}

static void bundled_text_builds_and_finds_its_header(void **state) {
  const char *source;
  assert_refused(heddle_bundled_source("sapxy", &source), HEDDLE_NOT_FOUND, "reduction, saxpy");
  assert_ok(heddle_bundled_source("tensor_to_image", &source));
  assert_contains(source, "#include <heddle/tensor.h>");
  build_kernel(*state, NULL, source, "tensor_to_image");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(a_handle_moves_a_tensor_through_its_buffer),
      TEST(an_overrun_is_refused_whichever_half_comes_last),
      TEST(variants_that_share_halves_cannot_overrun),
      TEST(a_tensor_is_one_argument_in_messages),
      TEST(a_tensor_in_an_image_counts_pixels),
      TEST(conversions_wait_their_turn),
      TEST(what_cannot_be_converted_is_refused),
      TEST(bundled_text_builds_and_finds_its_header),
  };
  return fixture_run(tests, COUNT(tests), NULL);
}
