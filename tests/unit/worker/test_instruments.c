/* The engine's side of `struct instrument`, with an instrument like the example in instrument.h.
 * The device is a fake on which every group finishes at once. Both write what they are asked to a
 * log. */
#include "daemon/worker/device/images.h"
#include "daemon/worker/device/memory.h"
#include "daemon/worker/device/operations.h"
#include "daemon/worker/device/programs.h"
#include "daemon/worker/device/sub_groups.h"
#include "daemon/worker/engine/engine.h"
#include "daemon/worker/engine/jobs.h"
#include "proto/base/alloc.h"
#include "tests/unit/support.h"

#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters, readability-non-const-parameter) */

enum { GROUPS = 6, GROUP_SIZE = 32, COUNTS_BYTES = 1000, ADDED_FRAME_BYTES = 16 };

/* The engine's eight buffers come before the instruments'. */
enum { FIRST_INSTRUMENT_ARGUMENT = 8 };

static char events[512];
static char *built_text;
static device_buffer instrument_arguments[2];
static Hd__Progress last_progress;

static void note(const char *event) {
  size_t length = strlen(events);
  snprintf(events + length, sizeof events - length, "%s%s", length ? " " : "", event);
}

static void assert_events(const char *expected) {
  assert_string_equal(events, expected);
  *events = '\0';
}

/* ---- The device ---- */

static const struct device fake_device = {
    .is_cpu = true, .compute_units = 1, .max_buffer_bytes = 1 << 30};

device_error device_allocate(const struct device *device, size_t bytes, void *pages,
                             device_buffer *buffer) {
  *buffer = xalloc(1, 1);
  return 0;
}

device_error device_allocate_copy(const struct device *device, size_t bytes, const void *contents,
                                  device_buffer *buffer) {
  return device_allocate(device, bytes, NULL, buffer);
}

void device_release_buffer(device_buffer buffer) {
  free(buffer);
}

device_error device_read(const struct device *device, device_buffer buffer, size_t offset,
                         size_t bytes, void *host) {
  note("read");
  memset(host, 0, bytes);
  return 0;
}

device_error device_enqueue_write(const struct device *device, device_buffer buffer, size_t offset,
                                  size_t bytes, const void *host, device_event *event) {
  return 0;
}

bool programs_build(const struct device *device, const char *source, const char *options,
                    device_program *built) {
  note("build");
  free(built_text);
  built_text = xstrdup(source);
  *built = NULL;
  return true;
}

uint32_t sub_groups_native_size(const struct device *device, const uint64_t local[3]) {
  return 0;
}

device_error device_take_kernel(device_program program, const char *name, device_kernel *kernel) {
  *kernel = (device_kernel)&fake_device;
  return 0;
}

device_kernel device_retain_kernel(device_kernel kernel) {
  return kernel;
}

void device_release_kernel(device_kernel kernel) {
}

void kernel_call_add(struct kernel_call *call, const void *value, size_t bytes) {
  uint32_t index = call->count++ - FIRST_INSTRUMENT_ARGUMENT;
  if (index < COUNT(instrument_arguments))
    instrument_arguments[index] = *(const device_buffer *)value;
}

device_error device_enqueue_launch(const struct device *device, device_kernel kernel,
                                   uint32_t dimensions, const size_t *offset, const size_t *size,
                                   const size_t *local, device_event *event) {
  note("launch");
  return 0;
}

device_error device_finish(const struct device *device) {
  note("finish");
  return 0;
}

device_error images_write_back(const struct device *device, const Hd__Run *run,
                               device_event *last) {
  return 0;
}

void operations_finish(void) {
}

void operations_report_building(bool building) {
}

bool operations_report_results(uint64_t started_ns, const Hd__Outcomes *results) {
  last_progress = *results->progress;
  return true;
}

/* A job with no arguments, on shared pages, that never stops, has no use for the rest. */
#define UNUSED(declaration)                                                                        \
  declaration {                                                                                    \
    abort();                                                                                       \
  }
UNUSED(device_buffer device_retain_buffer(device_buffer buffer))
UNUSED(device_error device_write(const struct device *device, device_buffer buffer, size_t offset,
                                 size_t bytes, const void *host))
UNUSED(device_error device_read_rectangle(const struct device *device, device_buffer buffer,
                                          struct device_rectangle rectangle, void *host))
UNUSED(device_error device_write_rectangle(const struct device *device, device_buffer buffer,
                                           struct device_rectangle rectangle, const void *host))
UNUSED(device_error device_enqueue_copy(const struct device *device, device_buffer source,
                                        size_t source_offset, device_buffer target,
                                        size_t target_offset, size_t bytes, device_event *event))
UNUSED(bool memory_find(uint64_t id, uint64_t offset, uint64_t bytes, struct memory **memory))
UNUSED(bool memory_slice(const struct device *device, uint64_t id, uint64_t offset, uint64_t bytes,
                         device_buffer *buffer))
UNUSED(bool images_has_argument(const Hd__Run *run, size_t index))
UNUSED(bool images_argument(const struct device *device, const Hd__Run *run, size_t index,
                            void **handle))

/* ---- The instruments ---- */

static device_buffer counts;

static bool create(struct engine *engine, const Hd__Begin *begin, void **self) {
  note("create");
  layout_add_to_frames(&engine->layout, ADDED_FRAME_BYTES);
  *self = &counts;
  return true;
}

static bool decline(struct engine *engine, const Hd__Begin *begin, void **self) {
  return true;
}

static bool allocate(void *self, uint64_t *budget) {
  note("allocate");
  if (*budget < COUNTS_BYTES)
    return fail_with(HD__STATUS__LIMIT, "no room for the counts");
  *budget -= COUNTS_BYTES;
  return !device_allocate(&fake_device, COUNTS_BYTES, NULL, self);
}

static void write_constants(void *self, FILE *text) {
  constants_write(text, &(struct constant){"COUNTS", 2}, 1);
}

static void write_code(void *self, FILE *text) {
  fputs("void count(void);\n", text);
}

static void write_point(void *self, FILE *text, uint32_t point) {
  fprintf(text, "atomic_inc(counts + %u);", point);
}

static device_buffer argument(void *self) {
  return counts;
}

static bool before_launch(void *self, const struct launch *launch) {
  note("before");
  return true;
}

static bool after_launch(void *self, const struct launch *launch) {
  note("after");
  return true;
}

static bool report(void *self, struct arena *arena, Hd__Progress *progress) {
  note("report");
  progress->notes[progress->n_notes++] = "counted";
  return true;
}

static void destroy(void *self) {
  note("destroy");
  device_release_buffer(counts);
  counts = NULL;
}

/* NOLINTEND(misc-unused-parameters, readability-non-const-parameter) */

static const struct instrument counter = {.macro = "COUNTED",
                                          .parameter = "global uint *counts",
                                          .create = create,
                                          .allocate = allocate,
                                          .write_constants = write_constants,
                                          .write_code = write_code,
                                          .write_point = write_point,
                                          .argument = argument,
                                          .before_launch = before_launch,
                                          .after_launch = after_launch,
                                          .report = report,
                                          .destroy = destroy};

/* ---- The tests ---- */

/* Begins job 1, with a window of half its groups, on a worker that has the counter and an
 * instrument that the job does not want. The body's second statement is point 1. */
static bool begin_job(char *body, uint64_t budget) {
  static struct instrument unwanted;
  unwanted = counter;
  unwanted.macro = "UNWANTED";
  unwanted.parameter = "global int *unwanted";
  unwanted.create = decline;

  Hd__Object null = HD__OBJECT__INIT;
  Hd__Scope program = HD__SCOPE__INIT;
  Hd__Point entry = HD__POINT__INIT;
  Hd__Point statement = HD__POINT__INIT;
  statement.kind = HD__POINT__KIND__STATEMENT;
  statement.splice = strcspn(body, ";") + 1;
  Hd__Resumable map = HD__RESUMABLE__INIT;
  map.objects = (Hd__Object *[]){&null};
  map.n_objects = 1;
  map.scopes = (Hd__Scope *[]){&program};
  map.n_scopes = 1;
  map.files = (char *[]){"k.cl"};
  map.n_files = 1;
  map.points = (Hd__Point *[]){&entry, &statement};
  map.n_points = 2;
  map.frame_bytes = 8;
  Hd__Function kernel = HD__FUNCTION__INIT;
  kernel.first_point = 1;
  kernel.end_point = 2;
  kernel.body = body;
  map.functions = (Hd__Function *[]){&kernel};
  map.n_functions = 1;

  Hd__Run run = HD__RUN__INIT;
  run.dimensions = 1;
  run.local = (uint64_t[]){GROUP_SIZE};
  run.n_local = 1;
  run.boxes = (uint64_t[]){0, (uint64_t)GROUPS * GROUP_SIZE};
  run.n_boxes = 2;
  Hd__Resume resume = HD__RESUME__INIT;
  resume.active_groups = GROUPS / 2;
  uint8_t packed[128];
  Hd__Begin begin = HD__BEGIN__INIT;
  begin.job = 1;
  begin.resumable = (ProtobufCBinaryData){hd__resumable__pack(&map, packed), packed};
  begin.run = &run;
  begin.groups = (uint64_t[]){0, GROUPS};
  begin.n_groups = 2;
  begin.resume = &resume;
  begin.memory_budget = budget;
  begin.in_place = true;
  *events = '\0';
  return jobs_begin(&fake_device, (const struct instrument *[]){&unwanted, &counter, NULL}, &begin);
}

TEST(hooks_come_in_order_and_add_no_wait_to_a_launch) {
  assert_true(begin_job("a();b();", 1 << 20));
  assert_events("create allocate build launch finish");
  assert_null(instrument_arguments[0]);
  assert_ptr_equal(instrument_arguments[1], counts);

  Hd__Advance order = HD__ADVANCE__INIT;
  order.job = 1;
  do
    assert_true(jobs_advance(&order));
  while (!last_progress.ended);
  assert_events("before launch read after before launch read after report");
  assert_int_equal(last_progress.n_notes, 1);
  assert_string_equal(last_progress.notes[0], "counted");
  jobs_end(1);
  assert_events("destroy");
}

TEST(each_piece_of_text_has_its_place) {
  static const char *const pieces[] = {"#define UNWANTED 0\n#define COUNTED 1\n",
                                       "#define FRAME_BYTES 24\n",
                                       "#define COUNTS 2\n",
                                       "#define LAUNCH_PARAMETERS",
                                       "global int *unwanted, global uint *counts,",
                                       "void count(void);",
                                       "kernel void",
                                       "first();atomic_inc(counts + 1);second();"};
  assert_true(begin_job("first();second();", 1 << 20));
  const char *rest = built_text;
  for (size_t i = 0; i < COUNT(pieces) && rest; i++)
    rest = strstr(rest, pieces[i]);
  assert_non_null(rest);
  jobs_end(1);
}

TEST(an_instruments_memory_counts_against_the_budget) {
  /* A thread has a word and a frame. This is room for three slots, or two beside the counts. */
  const uint64_t slot_bytes = GROUP_SIZE * (sizeof(uint32_t) + 8 + ADDED_FRAME_BYTES);
  assert_true(begin_job("c();d();", 3 * slot_bytes + COUNTS_BYTES - 1));
  assert_int_equal(last_progress.max_active_groups, 2);
  assert_int_equal(last_progress.state_bytes, 2 * slot_bytes + COUNTS_BYTES);
  jobs_end(1);
}

TEST(an_instrument_that_fails_is_destroyed) {
  assert_false(begin_job("e();f();", COUNTS_BYTES - 1));
  assert_string_equal(last_error_get().message, "no room for the counts");
  assert_events("create allocate destroy");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(hooks_come_in_order_and_add_no_wait_to_a_launch),
      cmocka_unit_test(each_piece_of_text_has_its_place),
      cmocka_unit_test(an_instruments_memory_counts_against_the_budget),
      cmocka_unit_test(an_instrument_that_fails_is_destroyed),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
