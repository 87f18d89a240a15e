/* A split is invisible: random jobs over all devices leave the very bytes that one launch would.
 *
 * HEDDLE_TEST_SEED picks other cases. HEDDLE_TEST_SHAPES is how many group shapes each test tries;
 * they take one, two and three dimensions in turn. PoCL builds anew for each shape and each
 * prelude, so a shape is used for many grids where the prelude allows it. */
#include "fixture.h"
#include "split_model.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum { GRIDS_PER_SHAPE = 12, SECONDS_PER_SHAPE = 120 };

enum aliasing { APART, SAME_BUFFER, OVERLAPPING_SLICES };

struct trial {
  struct session *session;
  heddle_queue *queue; /* on all devices */
  heddle_program *program;
  uint32_t device_count;
  uint32_t slice_alignment;
  bool separate_memory;
  unsigned short random[3];
};

/* A buffer, and what it should hold. */
struct mirror {
  heddle_buffer *buffer;
  uint8_t *expected;
  size_t bytes;
};

static unsigned long setting(const char *name, unsigned long otherwise) {
  const char *text = getenv(name);
  return text ? strtoul(text, NULL, 0) : otherwise;
}

static uint32_t below(struct trial *trial, uint64_t end) {
  return (uint32_t)((uint64_t)nrand48(trial->random) % end);
}

/* Each kernel has its own sequence of cases, whichever tests ran before. */
static struct trial start_trial(struct session *session, const char *kernel) {
  unsigned long seed = setting("HEDDLE_TEST_SEED", 1);
  struct trial trial = {.session = session, .random = {0, seed & 0xffff, seed >> 16 & 0xffff}};
  while (*kernel)
    trial.random[0] = (unsigned short)(trial.random[0] * 31 + *kernel++);

  const struct path source = build_path("tests/system/kernels/split.cl");
  heddle_queue_options all =
      HEDDLE_OPTIONS(heddle_queue_options, .devices = {.placement = HEDDLE_PLACE_ALL});
  assert_ok(heddle_queue_create(session->connection, &all, &trial.queue));
  assert_ok(heddle_program_open(session->connection, source.text, &trial.program));
  assert_ok(heddle_device_count(session->connection, &trial.device_count));
  assert_true(trial.device_count > 1);
  for (uint32_t id = 0; id < trial.device_count; id++) {
    const heddle_device_info *device;
    assert_ok(heddle_device_get(session->connection, id, &device));
    trial.slice_alignment = MAX(trial.slice_alignment, device->slice_alignment);
    trial.separate_memory |= !device->shares_memory;
  }
  return trial;
}

static uint64_t volume(const uint64_t size[3]) {
  return size[0] * size[1] * size[2];
}

static heddle_grid random_shape(struct trial *trial, uint32_t dimensions) {
  static const uint64_t largest[] = {100, 11, 5};
  static const uint64_t farthest[] = {1, 100, 1 << 30};
  heddle_grid grid = {dimensions, {1, 1, 1}, {1, 1, 1}, {0, 0, 0}};
  for (uint32_t axis = 0; axis < dimensions; axis++) {
    grid.local[axis] = 1 + below(trial, largest[dimensions - 1]);
    grid.offset[axis] = below(trial, farthest[below(trial, COUNT(farthest))]);
  }
  return grid;
}

/* At least a group for each device. */
static void randomize_size(struct trial *trial, heddle_grid *grid) {
  static const uint64_t most_groups[] = {400, 24, 9};
  do {
    uint64_t most = below(trial, 4) ? most_groups[grid->dimensions - 1] : 8;
    for (uint32_t axis = 0; axis < grid->dimensions; axis++)
      grid->global[axis] = grid->local[axis] * (1 + below(trial, most));
  } while (volume(grid->global) / volume(grid->local) < trial->device_count);
}

static struct mirror random_mirror(struct trial *trial, size_t bytes) {
  struct mirror mirror = {.expected = test_malloc(bytes), .bytes = bytes};
  for (size_t i = 0; i < bytes; i++)
    mirror.expected[i] = (uint8_t)(nrand48(trial->random) >> 16);
  mirror.buffer = new_buffer(trial->session, bytes, mirror.expected);
  return mirror;
}

static void check_mirror(struct trial *trial, struct mirror *mirror, const char *label) {
  uint8_t *actual = test_malloc(mirror->bytes);
  assert_ok(heddle_read(trial->queue, mirror->buffer, 0, mirror->bytes, actual));
  for (size_t i = 0; i < mirror->bytes; i++)
    if (actual[i] != mirror->expected[i])
      fail_msg("%s: byte %zu is %#x, not %#x", label, i, actual[i], mirror->expected[i]);
  test_free(actual);
  test_free(mirror->expected);
  heddle_buffer_release(mirror->buffer);
}

/* Binds part of a mirror, and gives the same part of the model's memory. */
static void *bind_part(heddle_kernel *kernel, const char *name, const struct mirror *mirror,
                       size_t offset, size_t bytes) {
  heddle_buffer *slice = NULL;
  if (bytes < mirror->bytes)
    assert_ok(heddle_buffer_slice(mirror->buffer, offset, bytes, NULL, &slice));
  assert_ok(heddle_set_buffer(kernel, name, slice ? slice : mirror->buffer));
  heddle_buffer_release(slice);
  return mirror->expected + offset;
}

/* Without a `reason`, every device must have taken part; with one, only one. */
static void launch_and_check_shares(struct trial *trial, heddle_kernel *kernel,
                                    const heddle_grid *grid, const char *reason) {
  heddle_launch_options options = HEDDLE_OPTIONS(heddle_launch_options);
  for (uint32_t axis = 0; axis < grid->dimensions; axis++) {
    options.extent[axis] = grid->global[axis];
    options.local[axis] = grid->local[axis];
    options.offset[axis] = grid->offset[axis];
  }
  heddle_event *done;
  const heddle_job_info *job;
  assert_ok(heddle_launch(trial->queue, kernel, &options, NULL, &done));
  assert_ok(heddle_event_wait(done, HEDDLE_FOREVER));
  assert_ok(heddle_event_job(done, &job));
  uint64_t groups = 0;
  uint32_t working = 0;
  for (uint32_t i = 0; i < job->share_count; i++) {
    groups += job->shares[i]->groups;
    working += job->shares[i]->groups > 0;
  }
  if (reason)
    assert_contains(job->unsplit_reason, reason);
  else
    assert_string_equal(job->unsplit_reason, "");
  assert_int_equal(working, reason ? 1 : trial->device_count);
  assert_int_equal(groups, volume(grid->global) / volume(grid->local));
  heddle_free(job);
  heddle_event_release(done);
}

struct property {
  const char *kernel;
  enum aliasing aliasing;
  bool one_grid; /* its prelude holds the grid's size, so each one is a build */
  const char *unsplit_reason;
};

static void compare_with_model(struct trial *trial, struct property property,
                               const heddle_grid *grid) {
  const struct pattern *pattern = model_pattern(property.kernel);
  size_t x_bytes = pattern->x_bytes * volume(grid->global);
  size_t y_bytes = pattern->y_bytes * volume(grid->global);
  size_t offsets[2] = {0, 0};
  size_t margin = 0;
  if (property.aliasing != SAME_BUFFER && (property.aliasing != APART || below(trial, 2))) {
    for (int i = 0; i < 2; i++)
      offsets[i] = (size_t)trial->slice_alignment * below(trial, 4);
    margin = 4 * trial->slice_alignment + below(trial, 8);
  }
  struct mirror mirrors[2] = {random_mirror(trial, x_bytes + margin),
                              random_mirror(trial, y_bytes + margin)};
  heddle_kernel *kernel;
  assert_ok(heddle_kernel_create(trial->program, pattern->kernel, &kernel));
  void *x = bind_part(kernel, "x", &mirrors[property.aliasing != APART], offsets[0], x_bytes);
  void *y = bind_part(kernel, "y", &mirrors[1], offsets[1], y_bytes);

  /* A later launch starts from whatever copies the one before left on the devices. */
  for (uint32_t left = 1 + below(trial, 3); left; left--) {
    uint32_t salt = below(trial, INT32_MAX);
    assert_ok(model_set_plan(kernel, grid, salt));
    launch_and_check_shares(trial, kernel, grid, property.unsplit_reason);
    model_launch(pattern, grid, salt, x, y);
  }
  heddle_kernel_release(kernel);

  char label[256];
#define TRIPLE "%" PRIu64 ",%" PRIu64 ",%" PRIu64
#define AXES(size) (size)[0], (size)[1], (size)[2]
  snprintf(label, sizeof label, "%s, global " TRIPLE " local " TRIPLE " offset " TRIPLE,
           pattern->kernel, AXES(grid->global), AXES(grid->local), AXES(grid->offset));
  check_mirror(trial, &mirrors[0], label);
  check_mirror(trial, &mirrors[1], label);
}

static void check_property(struct session *session, struct property property) {
  struct trial trial = start_trial(session, property.kernel);
  for (unsigned long shape = 0; shape < setting("HEDDLE_TEST_SHAPES", 3); shape++) {
    alarm(SECONDS_PER_SHAPE);
    heddle_grid grid = random_shape(&trial, (uint32_t)(1 + shape % 3));
    for (int i = 0; i < (property.one_grid ? 1 : GRIDS_PER_SHAPE); i++) {
      randomize_size(&trial, &grid);
      compare_with_model(&trial, property, &grid);
    }
  }
}

static void scattered_writes(void **state) {
  check_property(*state, (struct property){.kernel = "scatter"});
}

static void bytes_interleaved_between_groups(void **state) {
  check_property(*state, (struct property){.kernel = "bytes"});
}

static void writes_of_equal_values(void **state) {
  check_property(*state, (struct property){.kernel = "agree"});
}

static void one_buffer_as_two_arguments(void **state) {
  check_property(*state, (struct property){.kernel = "in_place", .aliasing = SAME_BUFFER});
}

static void overlapping_slices(void **state) {
  check_property(*state, (struct property){.kernel = "interleave", .aliasing = OVERLAPPING_SLICES});
}

static void structs_shared_between_groups(void **state) {
  check_property(*state, (struct property){.kernel = "members"});
}

static void atomics_stay_on_one_device(void **state) {
  check_property(*state, (struct property){.kernel = "histogram", .unsplit_reason = "atomics"});
}

static void group_ids_and_local_memory(void **state) {
  check_property(*state, (struct property){.kernel = "tiles"});
}

static void every_id_and_size_function(void **state) {
  check_property(*state, (struct property){.kernel = "ids", .one_grid = true});
}

enum { IDS_PER_AXIS = 7, FAR_AXIS_ITEMS = 8 };

/* Drivers answer for an axis past the third in their own ways, whatever the specification says, so
 * the reference is a launch on each device alone. */
static void check_far_axis(struct trial *trial, uint32_t axis) {
  uint32_t split[FAR_AXIS_ITEMS][IDS_PER_AXIS];
  uint32_t whole[FAR_AXIS_ITEMS][IDS_PER_AXIS];
  const heddle_grid grid = {1, {FAR_AXIS_ITEMS, 1, 1}, {1, 1, 1}, {0, 0, 0}};
  heddle_buffer *out = new_buffer(trial->session, sizeof split, NULL);
  heddle_kernel *kernel;
  assert_ok(heddle_kernel_create(trial->program, "far_axis", &kernel));
  assert_ok(heddle_set_buffer(kernel, "out", out));
  assert_ok(heddle_set_int(kernel, "axis", axis));
  launch_and_check_shares(trial, kernel, &grid, NULL);
  assert_ok(heddle_read(trial->queue, out, 0, sizeof split, split));

  bool matched[FAR_AXIS_ITEMS] = {false};
  for (uint32_t device = 0; device < trial->device_count; device++) {
    heddle_queue *queue = new_queue(trial->session, device);
    assert_ok(
        heddle_launch(queue, kernel, GRID(.extent = {FAR_AXIS_ITEMS}, .local = {1}), NULL, NULL));
    assert_ok(heddle_read(queue, out, 0, sizeof whole, whole));
    for (int i = 0; i < FAR_AXIS_ITEMS; i++)
      matched[i] |= memcmp(split[i], whole[i], sizeof whole[i]) == 0;
  }
  for (int i = 0; i < FAR_AXIS_ITEMS; i++)
    if (!matched[i])
      assert_memory_equal(split[i], whole[i], sizeof whole[i]);
}

static void axes_out_of_range(void **state) {
  struct trial trial = start_trial(*state, "far_axis");
  check_far_axis(&trial, 3);
  check_far_axis(&trial, UINT32_MAX);
}

/* Several megabytes of odd length, which are merged in pieces by several threads. */
static void a_large_buffer(void **state) {
  struct trial trial = start_trial(*state, "bytes");
  const heddle_grid grid = {1, {63 * 150001, 1, 1}, {63, 1, 1}, {5, 0, 0}};
  compare_with_model(&trial, (struct property){.kernel = "bytes"}, &grid);
}

static void a_contested_word_holds_one_writers_value(void **state) {
  enum { WRITERS = 8 };
  struct trial trial = start_trial(*state, "contested");
  const uint64_t before = UINT64_C(0x0123456789abcdef);
  heddle_buffer *word = new_buffer(trial.session, sizeof before, &before);
  heddle_buffer *runs = new_iota(trial.session, WRITERS);
  heddle_kernel *kernel;
  assert_ok(heddle_kernel_create(trial.program, "contested", &kernel));
  assert_ok(heddle_set_buffer(kernel, "word", word));
  assert_ok(heddle_set_buffer(kernel, "runs", runs));
  assert_ok(heddle_set_bytes(kernel, "before", &before, sizeof before));
  const heddle_grid grid = {1, {WRITERS, 1, 1}, {1, 1, 1}, {0, 0, 0}};
  launch_and_check_shares(&trial, kernel, &grid, trial.separate_memory ? "different values" : NULL);

  uintmax_t written[WRITERS];
  for (int i = 0; i < WRITERS; i++)
    written[i] = before ^ UINT64_C(0xff) << 8 * i;
  uint64_t after;
  assert_ok(heddle_read(trial.queue, word, 0, sizeof after, &after));
  assert_in_set(after, written, WRITERS);
  assert_sequence(trial.queue, runs, 1, 1);
}

static void three_devices_take_part(void **state) {
  assert_true(start_trial(*state, "bytes").device_count >= 3);
  bytes_interleaved_between_groups(state);
  a_contested_word_holds_one_writers_value(state);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(scattered_writes),
      TEST(bytes_interleaved_between_groups),
      TEST(writes_of_equal_values),
      TEST(one_buffer_as_two_arguments),
      TEST(overlapping_slices),
      TEST(structs_shared_between_groups),
      TEST(atomics_stay_on_one_device),
      TEST(group_ids_and_local_memory),
      TEST(every_id_and_size_function),
      TEST(axes_out_of_range),
      TEST(a_large_buffer),
      TEST(a_contested_word_holds_one_writers_value),
  };
  const struct CMUnitTest on_three[] = {TEST(three_devices_take_part)};
  const char *kind = getenv("HEDDLE_TEST_DEVICE");
  if (kind && strcmp(kind, "gpu") == 0)
    return fixture_run(tests, COUNT(tests), NULL);

  int status = fixture_run(tests, COUNT(tests), "2");
  const char *driver = getenv("HEDDLE_TEST_DRIVER");
  if (driver && strcmp(driver, "pocl") != 0)
    return status;
  /* Unlike partitions, these need no cores of their own. */
  setenv("POCL_DEVICES", "pthread pthread pthread", 1);
  return fixture_run(on_three, COUNT(on_three), NULL) ? EXIT_FAILURE : status;
}
