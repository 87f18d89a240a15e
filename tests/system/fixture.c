#include "fixture.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 120 };

struct daemon_process test_daemon;
const char *test_cache;

void check_status(heddle_status actual, heddle_status expected, const char *file, int line) {
  if (actual == expected)
    return;
  print_error("expected %s, got %s: %s\n", heddle_status_name(expected), heddle_status_name(actual),
              actual == HEDDLE_OK ? "" : heddle_error());
  _fail(file, line);
  abort(); /* _fail() does not return, but is not declared so */
}

void check_contains(const char *text, const char *part, const char *file, int line) {
  if (strstr(text, part))
    return;
  print_error("expected \"%s\" in: %s\n", part, text);
  _fail(file, line);
}

static void collect_output(void *context, uint64_t job, const char *text, size_t length) {
  struct session *session = context;
  size_t used = strlen(session->output);
  snprintf(session->output + used, sizeof session->output - used, "%.*s", (int)length, text);
  session->output_job = job;
}

static uint32_t device_under_test(heddle_connection *connection) {
  const char *kind = getenv("HEDDLE_TEST_DEVICE");
  bool wants_gpu = kind && strcmp(kind, "gpu") == 0;
  for (uint32_t id = 0;; id++) {
    const heddle_device_info *info;
    assert_ok(heddle_device_get(connection, id, &info));
    if (info->type == (wants_gpu ? HEDDLE_DEVICE_GPU : HEDDLE_DEVICE_CPU))
      return id;
  }
}

void session_open(struct session *session, const struct daemon_process *daemon) {
  *session = (struct session){0};
  heddle_connect_options options =
      HEDDLE_OPTIONS(heddle_connect_options, .url = daemon->url.text, .on_output = collect_output,
                     .output_context = session);
  assert_ok(heddle_connect(&options, &session->connection));
  session->device = device_under_test(session->connection);
  session->queue = new_queue(session, session->device);
  const struct path source = build_path("tests/system/kernels/library.cl");
  heddle_build_options build = HEDDLE_OPTIONS(heddle_build_options, .path = source.text,
                                              .devices = only_device(&session->device));
  assert_ok(heddle_program_build(session->connection, &build, &session->program));
}

void session_close(struct session *session) {
  heddle_disconnect(session->connection);
  session->connection = NULL;
}

int fixture_set_up(void **state) {
  static struct session session;
  alarm(PATIENCE_SECONDS);
  session_open(&session, &test_daemon);
  *state = &session;
  return 0;
}

int fixture_tear_down(void **state) {
  session_close(*state);
  return 0;
}

static bool run_with_daemon(const struct CMUnitTest *tests, size_t count,
                            const char *const *options) {
  if (!daemon_process_start(&test_daemon, test_cache, options))
    return false;
  int failures = _cmocka_run_group_tests("library", tests, count, NULL, NULL);
  return daemon_process_stop(&test_daemon, SIGINT) && failures == 0;
}

static bool run_with_separate_memory(const struct CMUnitTest *tests, size_t count,
                                     const char *const *options) {
  struct renamed {
    char name[128];
  } *names = calloc(count, sizeof *names);
  struct CMUnitTest *renamed = calloc(count, sizeof *renamed);
  if (!names || !renamed)
    abort();
  for (size_t i = 0; i < count; i++) {
    snprintf(names[i].name, sizeof names[i].name, "%s/separate-memory", tests[i].name);
    renamed[i] = tests[i];
    renamed[i].name = names[i].name;
  }
  bool passed = run_with_daemon(renamed, count, options);
  free(renamed);
  free(names);
  return passed;
}

int fixture_run(const struct CMUnitTest *tests, size_t count, const char *cpu_partitions) {
  static struct path own_cache;
  if (!make_temporary_directory(&own_cache))
    return EXIT_FAILURE;
  cmocka_set_test_filter(getenv("HEDDLE_TEST_CASE"));
  const char *shared_cache = getenv("HEDDLE_TEST_CACHE");
  test_cache = shared_cache ? shared_cache : own_cache.text;
  const char *options[] = {"--separate-memory", cpu_partitions ? "--cpu-partitions" : NULL,
                           cpu_partitions, NULL};
  bool passed = run_with_daemon(tests, count, options + 1);
  passed &= run_with_separate_memory(tests, count, options);
  remove_tree(own_cache.text);
  return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

heddle_devices only_device(const uint32_t *id) {
  return (heddle_devices){.placement = HEDDLE_PLACE_LIST, .count = 1, .ids = id};
}

heddle_queue *new_queue(struct session *session, uint32_t device) {
  heddle_queue_options options =
      HEDDLE_OPTIONS(heddle_queue_options, .devices = only_device(&device));
  heddle_queue *queue;
  assert_ok(heddle_queue_create(session->connection, &options, &queue));
  return queue;
}

heddle_kernel *new_kernel(struct session *session, const char *name) {
  heddle_kernel *kernel;
  assert_ok(heddle_kernel_create(session->program, name, &kernel));
  return kernel;
}

heddle_event *new_user_event(struct session *session) {
  heddle_event *event;
  assert_ok(heddle_user_event_create(session->connection, &event));
  return event;
}

heddle_buffer *new_buffer(struct session *session, uint64_t bytes, const void *data) {
  heddle_buffer_options options = HEDDLE_OPTIONS(heddle_buffer_options, .data = data);
  heddle_buffer *buffer;
  assert_ok(heddle_buffer_create(session->connection, bytes, &options, &buffer));
  return buffer;
}

static int *new_sequence(size_t count, int first, int step) {
  int *values = test_malloc(count * sizeof *values);
  for (size_t i = 0; i < count; i++)
    values[i] = first + (int)i * step;
  return values;
}

heddle_buffer *new_iota(struct session *session, size_t count) {
  int *values = new_sequence(count, 0, 1);
  heddle_buffer *buffer = new_buffer(session, count * sizeof *values, values);
  test_free(values);
  return buffer;
}

static uint64_t bytes_of(heddle_buffer *buffer) {
  const heddle_buffer_info *info;
  assert_ok(heddle_buffer_describe(buffer, &info));
  return info->bytes;
}

static heddle_event *launch_and_release(heddle_queue *queue, heddle_kernel *kernel,
                                        heddle_buffer *x, uint64_t items,
                                        const heddle_wait_list *after) {
  heddle_event *done;
  assert_ok(heddle_set_buffer(kernel, "x", x));
  assert_ok(heddle_launch(queue, kernel, GRID(.extent = {items}), after, &done));
  heddle_kernel_release(kernel);
  return done;
}

heddle_event *enqueue_add(struct session *session, heddle_queue *queue, heddle_buffer *x,
                          int amount, const heddle_wait_list *after) {
  heddle_kernel *add = new_kernel(session, "add");
  assert_ok(heddle_set_int(add, "amount", amount));
  return launch_and_release(queue, add, x, bytes_of(x) / sizeof(int), after);
}

heddle_event *enqueue_one(struct session *session, heddle_queue *queue, const char *kernel,
                          heddle_buffer *x) {
  return launch_and_release(queue, new_kernel(session, kernel), x, 1, NULL);
}

void assert_holds(heddle_queue *queue, heddle_buffer *buffer, const void *expected) {
  uint64_t bytes = bytes_of(buffer);
  void *actual = test_malloc(bytes);
  assert_ok(heddle_read(queue, buffer, 0, bytes, actual));
  assert_memory_equal(actual, expected, bytes);
  test_free(actual);
}

void assert_sequence(heddle_queue *queue, heddle_buffer *buffer, int first, int step) {
  int *expected = new_sequence(bytes_of(buffer) / sizeof(int), first, step);
  assert_holds(queue, buffer, expected);
  test_free(expected);
}

uint64_t job_of(heddle_event *event) {
  const heddle_job_info *info;
  assert_ok(heddle_event_job(event, &info));
  uint64_t id = info->id;
  heddle_free(info);
  return id;
}

void poll_again(void) {
  poll(NULL, 0, 2);
}

void wait_until_running(heddle_event *event) {
  for (heddle_job_state state = HEDDLE_JOB_QUEUED; state != HEDDLE_JOB_RUNNING; poll_again()) {
    const heddle_job_info *info;
    assert_ok(heddle_event_job(event, &info));
    state = info->state;
    heddle_free(info);
    assert_in_range(state, HEDDLE_JOB_QUEUED, HEDDLE_JOB_RUNNING);
  }
}
