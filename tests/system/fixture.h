/* The fixture of the library's tests. A program runs its tests twice, with a daemon of its own each
 * time: once as it is, and once with --separate-memory. Every test gets a fresh session. */
#pragma once

#include "tests/support/daemon_process.h"

#include <heddle.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define AFTER(...)                                                                                 \
  (&(heddle_wait_list){COUNT(((heddle_event *[]){__VA_ARGS__})), (heddle_event *[]){__VA_ARGS__}})
#define GRID(...) (&(heddle_launch_options)HEDDLE_OPTIONS(heddle_launch_options, __VA_ARGS__))
#define REGION(...) (&(heddle_region){__VA_ARGS__})

/* A connection, with a queue on the device under test and kernels/library.cl built for it. */
struct session {
  heddle_connection *connection;
  heddle_queue *queue;
  heddle_program *program;
  uint32_t device;
  char output[4096]; /* what its kernels have printed */
  uint64_t output_job;
};

extern struct daemon_process test_daemon;
extern const char *test_cache;

void session_open(struct session *session, const struct daemon_process *daemon);
/* Releases all of the session's objects, so tests need not. */
void session_close(struct session *session);

/* `*state` is the test's session. */
int fixture_set_up(void **state);
int fixture_tear_down(void **state);
#define TEST(name) cmocka_unit_test_setup_teardown(name, fixture_set_up, fixture_tear_down)

/* The value for main() to return. `cpu_partitions` is that option's value, or NULL. */
int fixture_run(const struct CMUnitTest *tests, size_t count, const char *cpu_partitions);

void check_status(heddle_status actual, heddle_status expected, const char *file, int line);
void check_contains(const char *text, const char *part, const char *file, int line);
#define assert_status(call, expected) check_status(call, expected, __FILE__, __LINE__)
#define assert_ok(call) assert_status(call, HEDDLE_OK)
#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)
/* The call fails with `expected`, and its message has `part` in it. */
#define assert_refused(call, expected, part)                                                       \
  (assert_status(call, expected), assert_contains(heddle_error(), part))

heddle_devices only_device(const uint32_t *id);
heddle_queue *new_queue(struct session *session, uint32_t device);
heddle_kernel *new_kernel(struct session *session, const char *name);
heddle_event *new_user_event(struct session *session);
heddle_buffer *new_buffer(struct session *session, uint64_t bytes, const void *data);
/* `count` ints: 0, 1, 2 and so on. */
heddle_buffer *new_iota(struct session *session, size_t count);

/* Enqueues x[i] += amount over the whole buffer. */
heddle_event *enqueue_add(struct session *session, heddle_queue *queue, heddle_buffer *x,
                          int amount, const heddle_wait_list *after);
/* Enqueues one item of a kernel whose only argument is `x`. */
heddle_event *enqueue_one(struct session *session, heddle_queue *queue, const char *kernel,
                          heddle_buffer *x);

void assert_holds(heddle_queue *queue, heddle_buffer *buffer, const void *expected);
/* The buffer's ints are first, first + step, and so on. */
void assert_sequence(heddle_queue *queue, heddle_buffer *buffer, int first, int step);

uint64_t job_of(heddle_event *event);

/* For state that no event announces: `while (!condition) poll_again();`. A test that never gets
 * there is ended by the fixture's alarm. */
void poll_again(void);
void wait_until_running(heddle_event *event);
