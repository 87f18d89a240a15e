/* Images and samplers, against plain arrays. */
#include "fixture.h"

#include <stdio.h>
#include <string.h>

enum { WIDTH = 13, HEIGHT = 5, DEPTH = 3, WORDS = 4 * WIDTH * HEIGHT, PIXEL_BYTES = 16 };

#define IMAGE(...) (&(heddle_image)HEDDLE_OPTIONS(heddle_image, __VA_ARGS__))
#define RGBA32UI                                                                                   \
  { HEDDLE_ORDER_RGBA, HEDDLE_CHANNEL_UINT32 }
#define PLANE IMAGE(.type = HEDDLE_IMAGE_2D, .format = RGBA32UI, .extent = {WIDTH, HEIGHT})

static int set_up(void **state) {
  fixture_set_up(state);
  struct session *session = *state;
  const struct path source = build_path("tests/system/kernels/images.cl");
  heddle_build_options build = HEDDLE_OPTIONS(heddle_build_options, .path = source.text,
                                              .devices = only_device(&session->device));
  assert_ok(heddle_program_build(session->connection, &build, &session->program));
  return 0;
}
#define IMAGE_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, fixture_tear_down)

static const heddle_device_info *device_of(struct session *session) {
  const heddle_device_info *device;
  assert_ok(heddle_device_get(session->connection, session->device, &device));
  assert_non_null(device->images);
  return device;
}

static heddle_buffer *new_image(struct session *session, const heddle_image *description,
                                const void *pixels) {
  heddle_buffer *image;
  assert_ok(heddle_image_create(session->connection, description, pixels, &image));
  return image;
}

static uint32_t *count_from(uint32_t first, uint32_t *words, size_t count) {
  for (size_t i = 0; i < count; i++)
    words[i] = first + (uint32_t)i;
  return words;
}

/* For the kernels that take an image and a buffer, in either order. */
static heddle_kernel *kernel_on(struct session *session, const char *name, heddle_buffer *image,
                                heddle_buffer *buffer) {
  heddle_kernel *kernel = new_kernel(session, name);
  uint32_t index;
  assert_ok(heddle_argument_index(kernel, "image", &index));
  assert_ok(heddle_set_image_at(kernel, index, image));
  assert_ok(heddle_set_buffer_at(kernel, 1 - index, buffer));
  return kernel;
}

static void run_plane(struct session *session, heddle_kernel *kernel) {
  assert_ok(heddle_launch(session->queue, kernel, GRID(.extent = {WIDTH, HEIGHT}), NULL, NULL));
}

static void assert_kernel_sees(struct session *session, heddle_buffer *image,
                               const uint32_t expected[WORDS]) {
  heddle_buffer *out = new_buffer(session, WORDS * sizeof *expected, NULL);
  run_plane(session, kernel_on(session, "get_2d", image, out));
  assert_holds(session->queue, out, expected);
}

static void every_type_is_read_and_written(void **state) {
  static const struct {
    const char *name;
    heddle_image_type type;
    uint64_t extent[3];
  } types[] = {{"1d", HEDDLE_IMAGE_1D, {WIDTH, 1, 1}},
               {"1d_buffer", HEDDLE_IMAGE_1D_BUFFER, {WIDTH, 1, 1}},
               {"1d_array", HEDDLE_IMAGE_1D_ARRAY, {WIDTH, HEIGHT, 1}},
               {"2d", HEDDLE_IMAGE_2D, {WIDTH, HEIGHT, 1}},
               {"2d_array", HEDDLE_IMAGE_2D_ARRAY, {WIDTH, HEIGHT, DEPTH}},
               {"3d", HEDDLE_IMAGE_3D, {WIDTH, HEIGHT, DEPTH}}};
  struct session *session = *state;
  const heddle_device_info *device = device_of(session);
  for (size_t i = 0; i < COUNT(types); i++) {
    const uint64_t *extent = types[i].extent;
    size_t count = 4 * extent[0] * extent[1] * extent[2];
    size_t bytes = count * sizeof(uint32_t);
    heddle_launch_options *grid = GRID(.extent = {extent[0], extent[1], extent[2]});
    heddle_buffer *whole = new_iota(session, count + device->slice_alignment / sizeof(int));
    heddle_buffer *copy = new_buffer(session, bytes, NULL);
    heddle_buffer *image;
    assert_ok(heddle_image_view(whole, device->slice_alignment,
                                IMAGE(.type = types[i].type, .format = RGBA32UI,
                                      .extent = {extent[0], extent[1], extent[2]}),
                                &image));
    char name[32];
    int first = (int)(device->slice_alignment / sizeof(int));
    snprintf(name, sizeof name, "get_%s", types[i].name);
    assert_ok(
        heddle_launch(session->queue, kernel_on(session, name, image, copy), grid, NULL, NULL));
    assert_sequence(session->queue, copy, first, 1);
    if (types[i].type == HEDDLE_IMAGE_3D && !strstr(device->extensions, "cl_khr_3d_image_writes"))
      continue;
    snprintf(name, sizeof name, "put_%s", types[i].name);
    assert_ok(
        heddle_launch(session->queue, kernel_on(session, name, image, copy), grid, NULL, NULL));
    assert_sequence(session->queue, image, first + 1, 1);
  }
}

/* The driver's own write is the reference. No channel lies near a tie, where it may round either
 * way, and none is out of an integer's range. */
static void a_fill_stores_what_a_kernel_would_in_every_format(void **state) {
  struct session *session = *state;
  const heddle_image_limits *limits = device_of(session)->images;
  const heddle_colour colours[] = {[HEDDLE_COLOUR_FLOAT] = {.f = {0.25F, -0.75F, 1.5F, 0.875F}},
                                   [HEDDLE_COLOUR_INT] = {.i = {-100, 2, 127, -4}},
                                   [HEDDLE_COLOUR_UINT] = {.ui = {200, 2, 255, 4}}};
  heddle_kernel *paint = new_kernel(session, "paint");
  size_t tried = 0;
  for (uint32_t i = 0; i < limits->format_count; i++) {
    const heddle_format_info *format;
    const heddle_format_info *named;
    assert_ok(heddle_format_describe(limits->formats[i]->format, &format));
    assert_ok(heddle_format_find(format->name, &named));
    assert_ptr_equal(named, format);
    if (!(limits->formats[i]->types & 1U << HEDDLE_IMAGE_2D))
      continue;
    heddle_image *description =
        IMAGE(.type = HEDDLE_IMAGE_2D, .format = format->format, .extent = {WIDTH, HEIGHT});
    heddle_buffer *painted = new_image(session, description, NULL);
    heddle_buffer *filled = new_image(session, description, NULL);
    const heddle_colour *colour = &colours[format->colour];
    assert_ok(heddle_set_image(paint, "image", painted));
    assert_ok(heddle_set_int(paint, "kind", format->colour));
    assert_ok(heddle_set_bytes(paint, "colour", colour, sizeof *colour));
    assert_ok(
        heddle_launch(session->queue, paint, GRID(.extent = {4, 2}, .offset = {3, 1}), NULL, NULL));
    assert_ok(heddle_enqueue_image_fill(session->queue, filled, &(heddle_box){{3, 1}, {4, 2}},
                                        colour, NULL, NULL));
    uint8_t bytes[2][WIDTH * HEIGHT * PIXEL_BYTES];
    size_t size = (size_t)WIDTH * HEIGHT * format->pixel_bytes;
    assert_ok(heddle_read(session->queue, painted, 0, size, bytes[0]));
    assert_ok(heddle_read(session->queue, filled, 0, size, bytes[1]));
    if (memcmp(bytes[0], bytes[1], size) != 0)
      fail_msg("a fill and a kernel differ in %s", format->name);
    tried++;
  }
  assert_in_range(tried, 11, limits->format_count); /* those that OpenCL 1.2 requires */
}

static void a_fill_saturates(void **state) {
  struct session *session = *state;
  heddle_buffer *image = new_image(session,
                                   IMAGE(.type = HEDDLE_IMAGE_1D, .extent = {1},
                                         .format = {HEDDLE_ORDER_RGBA, HEDDLE_CHANNEL_INT8}),
                                   NULL);
  assert_ok(heddle_enqueue_image_fill(session->queue, image, NULL,
                                      &(heddle_colour){.i = {-300, 300, -1, 5}}, NULL, NULL));
  assert_holds(session->queue, image, (int8_t[]){-128, 127, -1, 5});
}

static void a_kernel_sees_every_kind_of_change(void **state) {
  struct session *session = *state;
  heddle_queue *queue = session->queue;
  uint32_t model[HEIGHT][WIDTH][4];
  heddle_buffer *image = new_image(session, PLANE, count_from(0, **model, WORDS));
  assert_kernel_sees(session, image, **model);

  heddle_region region;
  uint32_t patch[2][3][4];
  assert_ok(heddle_image_region(image, &(heddle_box){{4, 1}, {3, 2}}, &region));
  assert_ok(
      heddle_enqueue_write(queue, image, &region, count_from(900, **patch, 24), NULL, NULL, NULL));
  for (int y = 0; y < 2; y++)
    memcpy(model[1 + y][4], patch[y], sizeof patch[y]);
  assert_kernel_sees(session, image, **model);

  heddle_region elsewhere;
  assert_ok(heddle_image_region(image, &(heddle_box){{10, 3}, {3, 2}}, &elsewhere));
  assert_ok(heddle_enqueue_copy(queue, image, &region, image, &elsewhere, NULL, NULL));
  for (int y = 0; y < 2; y++)
    memcpy(model[3 + y][10], patch[y], sizeof patch[y]);
  assert_kernel_sees(session, image, **model);

  heddle_colour colour = {.ui = {7, 8, 9, 10}};
  assert_ok(heddle_enqueue_image_fill(queue, image, &(heddle_box){{2}, {1}}, &colour, NULL, NULL));
  memcpy(model[0][2], &colour, sizeof colour);
  assert_kernel_sees(session, image, **model);

  void *host;
  assert_ok(heddle_enqueue_image_map(queue, image, &(heddle_box){{1, 2}, {1, 2}},
                                     HEDDLE_MAP_DISCARD, &host, NULL, NULL));
  assert_ok(heddle_queue_finish(queue));
  for (uint32_t y = 0; y < 2; y++)
    memcpy((char *)host + y * region.row_pitch, count_from(50 * y, model[2 + y][1], 4),
           PIXEL_BYTES);
  assert_ok(heddle_unmap(queue, image, host));
  assert_kernel_sees(session, image, **model);
  assert_holds(queue, image, model);
}

static void views_of_one_buffer_stay_coherent(void **state) {
  struct session *session = *state;
  uint32_t expected[WORDS];
  heddle_buffer *buffer = new_iota(session, WORDS);
  heddle_buffer *image;
  heddle_buffer *line;
  assert_ok(heddle_image_view(buffer, 0, PLANE, &image));
  assert_ok(heddle_image_view(
      buffer, 0, IMAGE(.type = HEDDLE_IMAGE_1D, .format = RGBA32UI, .extent = {WORDS / 4}), &line));
  for (int i = 0; i < 4; i++)
    run_plane(session, kernel_on(session, i < 2 ? "bump" : "bump_first", image, buffer));
  assert_kernel_sees(session, image, count_from(4, expected, WORDS));

  heddle_kernel *put = kernel_on(session, "put_1d", line, new_iota(session, WORDS));
  assert_ok(heddle_launch(session->queue, put, GRID(.extent = {WORDS / 4}), NULL, NULL));
  assert_kernel_sees(session, image, count_from(1, expected, WORDS));
  assert_sequence(session->queue, buffer, 1, 1);
}

static void samplers_address_and_filter(void **state) {
  static const struct {
    heddle_addressing addressing;
    heddle_filter filter;
    bool normalized;
    float x, expected;
  } cases[] = {
      {HEDDLE_ADDRESS_NONE, HEDDLE_FILTER_NEAREST, false, 2.25F, 40},
      {HEDDLE_ADDRESS_CLAMP_TO_EDGE, HEDDLE_FILTER_NEAREST, false, 9, 80},
      {HEDDLE_ADDRESS_CLAMP, HEDDLE_FILTER_NEAREST, false, 9, 0},
      {HEDDLE_ADDRESS_CLAMP_TO_EDGE, HEDDLE_FILTER_LINEAR, false, 1.75F, 25},
      {HEDDLE_ADDRESS_CLAMP, HEDDLE_FILTER_LINEAR, false, 4, 40},
      {HEDDLE_ADDRESS_CLAMP_TO_EDGE, HEDDLE_FILTER_NEAREST, true, 0.625F, 40},
      {HEDDLE_ADDRESS_REPEAT, HEDDLE_FILTER_NEAREST, true, 1.375F, 20},
      {HEDDLE_ADDRESS_MIRRORED_REPEAT, HEDDLE_FILTER_NEAREST, true, 1.375F, 40},
  };
  struct session *session = *state;
  const float pixels[4][4] = {{10}, {20}, {40}, {80}};
  heddle_image *row = IMAGE(.type = HEDDLE_IMAGE_2D, .extent = {4, 1},
                            .format = {HEDDLE_ORDER_RGBA, HEDDLE_CHANNEL_FLOAT});
  heddle_buffer *out = new_buffer(session, sizeof(float), NULL);
  heddle_kernel *kernel = new_kernel(session, "sample");
  assert_ok(heddle_set_image(kernel, "image", new_image(session, row, pixels)));
  assert_ok(heddle_set_buffer(kernel, "out", out));
  for (size_t i = 0; i < COUNT(cases); i++) {
    heddle_sampler sampler =
        HEDDLE_OPTIONS(heddle_sampler, .addressing = cases[i].addressing, .filter = cases[i].filter,
                       .normalized = cases[i].normalized);
    assert_ok(heddle_set_sampler(kernel, "sampler", &sampler));
    assert_ok(heddle_set_float(kernel, "x", cases[i].x));
    assert_ok(heddle_launch(session->queue, kernel, GRID(.extent = {1}), NULL, NULL));
    assert_holds(session->queue, out, &cases[i].expected);
  }
}

static const heddle_job_info *run_everywhere(struct session *session, heddle_kernel *kernel,
                                             uint64_t side) {
  heddle_queue_options options =
      HEDDLE_OPTIONS(heddle_queue_options, .devices = {.placement = HEDDLE_PLACE_ALL});
  heddle_queue *queue;
  heddle_event *done;
  const heddle_job_info *job;
  assert_ok(heddle_queue_create(session->connection, &options, &queue));
  assert_ok(
      heddle_launch(queue, kernel, GRID(.extent = {side, side}, .local = {8, 8}), NULL, &done));
  assert_ok(heddle_event_wait(done, HEDDLE_FOREVER));
  assert_ok(heddle_event_job(done, &job));
  return job;
}

static void readers_are_split_and_writers_only_batched(void **state) {
  enum { SIDE = 1024, COUNT = 4 * SIDE * SIDE, ROUNDS = 3 };
  struct session *session = *state;
  uint32_t *words = count_from(0, test_malloc(COUNT * sizeof *words), COUNT);
  heddle_image *square = IMAGE(.type = HEDDLE_IMAGE_2D, .format = RGBA32UI, .extent = {SIDE, SIDE});
  heddle_buffer *in = new_image(session, square, words);
  heddle_buffer *out = new_image(session, square, NULL);
  const heddle_job_info *job = run_everywhere(session, kernel_on(session, "get_2d", in, out), SIDE);
  assert_true(job->share_count >= 2);
  heddle_free(job);
  assert_holds(session->queue, out, words);

  heddle_kernel *churn = new_kernel(session, "churn");
  assert_ok(heddle_set_image(churn, "in", in));
  assert_ok(heddle_set_image(churn, "out", out));
  assert_ok(heddle_set_int(churn, "rounds", ROUNDS));
  job = run_everywhere(session, churn, SIDE);
  assert_int_equal(job->share_count, 1);
  assert_true(job->shares[0]->batches > 1);
  assert_contains(job->unsplit_reason, "writes an image");
  heddle_free(job);
  for (size_t i = 0; i < (size_t)ROUNDS * COUNT; i++)
    words[i % COUNT] = words[i % COUNT] * words[i % COUNT] + 1;
  assert_holds(session->queue, out, words);
  test_free(words);
}

static void what_does_not_suit_is_refused(void **state) {
  struct session *session = *state;
  heddle_connection *connection = session->connection;
  uint64_t too_wide = device_of(session)->images->max_2d[0] + 1;
  heddle_buffer *image = new_image(session, PLANE, NULL);
  heddle_buffer *made;
  heddle_region region;
  heddle_kernel *get = new_kernel(session, "get_3d");
  assert_refused(heddle_set_image(get, "image", image), HEDDLE_INVALID,
                 "'image' takes an image3d_t, not an image2d_t");
  assert_refused(heddle_set_image(get, "image", new_iota(session, 4)), HEDDLE_INVALID,
                 "not a plain buffer");
  assert_refused(heddle_set_sampler(get, "out", NULL), HEDDLE_INVALID, "not a sampler");
  assert_refused(heddle_launch(session->queue, get, GRID(.extent = {1}), NULL, NULL),
                 HEDDLE_INVALID, "'image' is not set");
  assert_refused(heddle_launch(session->queue, kernel_on(session, "paint_both", image, image),
                               GRID(.extent = {1}), NULL, NULL),
                 HEDDLE_INVALID, "'image' and 'pixels' overlap");
  assert_refused(heddle_image_region(image, &(heddle_box){{0, 4}, {1, 2}}, &region), HEDDLE_INVALID,
                 "from y = 4 run past");
  assert_refused(heddle_image_view(image, PIXEL_BYTES, PLANE, &made), HEDDLE_INVALID, "run past");

  heddle_image wrong = *PLANE;
  wrong.extent[0] = too_wide << 8;
  assert_refused(heddle_image_create(connection, &wrong, NULL, &made), HEDDLE_LIMIT, "width");
  wrong.extent[2] = 2;
  assert_refused(heddle_image_create(connection, &wrong, NULL, &made), HEDDLE_INVALID,
                 "third axis");
  wrong.format.order = HEDDLE_ORDER_RGB;
  assert_refused(heddle_image_create(connection, &wrong, NULL, &made), HEDDLE_INVALID,
                 "not an image format");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      IMAGE_TEST(every_type_is_read_and_written),
      IMAGE_TEST(a_fill_stores_what_a_kernel_would_in_every_format),
      IMAGE_TEST(a_fill_saturates),
      IMAGE_TEST(a_kernel_sees_every_kind_of_change),
      IMAGE_TEST(views_of_one_buffer_stay_coherent),
      IMAGE_TEST(samplers_address_and_filter),
      IMAGE_TEST(readers_are_split_and_writers_only_batched),
      IMAGE_TEST(what_does_not_suit_is_refused),
  };
  return fixture_run(tests, COUNT(tests), "2");
}
