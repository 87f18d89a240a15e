/* The library as a guest in its process: threads, fork, descriptors, signals and option sizes. */
#include "fixture.h"

#include <dirent.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 8, ROUNDS = 100 };

struct thread_work {
  struct session *session;
  heddle_queue *queue;
  uint32_t seed;
  char complaint[256]; /* cmocka's assertions work only on the main thread */
};

static bool scramble_once(struct thread_work *work, uint32_t step) {
  uint32_t value = work->seed;
  heddle_buffer_options options = HEDDLE_OPTIONS(heddle_buffer_options, .data = &value);
  heddle_kernel *kernel = NULL;
  heddle_buffer *x = NULL;
  if (heddle_kernel_create(work->session->program, "scramble", &kernel) ||
      heddle_buffer_create(work->session->connection, sizeof value, &options, &x) ||
      heddle_set_buffer(kernel, "x", x) || heddle_set_int(kernel, "step", step) ||
      heddle_launch(work->queue, kernel, GRID(.extent = {1}), NULL, NULL) ||
      heddle_read(work->queue, x, 0, sizeof value, &value))
    snprintf(work->complaint, sizeof work->complaint, "failed: %s", heddle_error());
  else if (value != work->seed * 31 + step)
    snprintf(work->complaint, sizeof work->complaint, "step %u gave %u", step, value);
  heddle_buffer_release(x);
  heddle_kernel_release(kernel);
  return !work->complaint[0];
}

static void *scramble_repeatedly(void *work) {
  for (uint32_t step = 0; step < ROUNDS && scramble_once(work, step);)
    step++;
  return NULL;
}

static void threads_share_a_connection_and_queues(void **state) {
  struct session *session = *state;
  struct thread_work work[THREADS];
  pthread_t threads[THREADS];
  for (uint32_t i = 0; i < THREADS; i++)
    work[i] = (struct thread_work){
        .session = session,
        .queue = i % 2 ? session->queue : new_queue(session, session->device),
        .seed = 1000 * i,
    };
  for (size_t i = 0; i < THREADS; i++)
    assert_int_equal(pthread_create(&threads[i], NULL, scramble_repeatedly, &work[i]), 0);
  for (size_t i = 0; i < THREADS; i++)
    assert_int_equal(pthread_join(threads[i], NULL), 0);
  for (size_t i = 0; i < THREADS; i++)
    assert_string_equal(work[i].complaint, "");
}

static void *ask_for_another_kernel(void *program) {
  heddle_kernel *kernel;
  (void)heddle_kernel_create(program, "theirs", &kernel);
  return NULL;
}

static void each_thread_has_its_own_error(void **state) {
  struct session *session = *state;
  heddle_kernel *kernel;
  pthread_t thread;
  assert_status(heddle_kernel_create(session->program, "mine", &kernel), HEDDLE_NOT_FOUND);
  assert_int_equal(pthread_create(&thread, NULL, ask_for_another_kernel, session->program), 0);
  assert_int_equal(pthread_join(thread, NULL), 0);
  assert_ok(heddle_queue_finish(session->queue));
  assert_contains(heddle_error(), "mine");
}

static bool every_call_says_forked(struct session *session, heddle_buffer *x) {
  heddle_connect_options options =
      HEDDLE_OPTIONS(heddle_connect_options, .url = test_daemon.url.text);
  heddle_connection *connection;
  heddle_buffer *buffer;
  int value = -1;
  bool refused = heddle_write(session->queue, x, 0, sizeof value, &value) == HEDDLE_FORKED &&
                 heddle_queue_finish(session->queue) == HEDDLE_FORKED &&
                 heddle_buffer_create(session->connection, 4, NULL, &buffer) == HEDDLE_FORKED &&
                 heddle_connect(&options, &connection) == HEDDLE_FORKED;
  heddle_buffer_release(x);
  heddle_disconnect(session->connection);
  return refused;
}

static void a_forked_child_is_refused_and_harms_nothing(void **state) {
  struct session *session = *state;
  heddle_buffer *x = new_iota(session, 64);
  pid_t child = fork();
  if (child == 0)
    _exit(every_call_says_forked(session, x) ? 0 : 1);
  int status;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
  enqueue_add(session, session->queue, x, 1, NULL);
  assert_sequence(session->queue, x, 1, 1);
}

static void option_structs_may_be_older_or_newer(void **state) {
  struct session *session = *state;
  heddle_kernel *kernel = new_kernel(session, "add");
  heddle_grid grid;
  heddle_launch_options older = {
      .size = offsetof(heddle_launch_options, offset), .extent = {8}, .offset = {99}};
  assert_ok(heddle_launch_grid(session->queue, kernel, &older, &grid));
  assert_int_equal(grid.offset[0], 0);

  struct {
    heddle_launch_options known;
    uint64_t unknown;
  } newer = {.known = {.size = sizeof newer, .extent = {8}}};
  assert_ok(heddle_launch_grid(session->queue, kernel, &newer.known, &grid));
  assert_int_equal(grid.global[0], 8);
  newer.unknown = 1;
  assert_status(heddle_launch_grid(session->queue, kernel, &newer.known, &grid),
                HEDDLE_UNSUPPORTED);

  assert_refused(
      heddle_launch_grid(session->queue, kernel, &(heddle_launch_options){.extent = {8}}, &grid),
      HEDDLE_INVALID, "size");
}

static void null_is_refused_or_ignored(void **state) {
  struct session *session = *state;
  heddle_kernel *kernel;
  assert_status(heddle_kernel_create(NULL, "add", &kernel), HEDDLE_INVALID);
  assert_status(heddle_kernel_create(session->program, NULL, &kernel), HEDDLE_INVALID);
  assert_status(heddle_kernel_create(session->program, "add", NULL), HEDDLE_INVALID);
  assert_status(heddle_launch(session->queue, NULL, GRID(.extent = {1}), NULL, NULL),
                HEDDLE_INVALID);
  assert_status(heddle_enqueue_marker(session->queue, AFTER(NULL), NULL), HEDDLE_INVALID);
  assert_status(heddle_read(session->queue, new_iota(session, 1), 0, 4, NULL), HEDDLE_INVALID);
  heddle_program_release(NULL);
  heddle_kernel_release(NULL);
  heddle_buffer_release(NULL);
  heddle_queue_release(NULL);
  heddle_event_release(NULL);
  heddle_disconnect(NULL);
  heddle_free(NULL);
}

static void an_absent_daemon_is_named(void **state) {
  (void)state;
  const struct path url = path_join(test_daemon.url.text, "absent");
  heddle_connect_options options = HEDDLE_OPTIONS(heddle_connect_options, .url = url.text);
  heddle_connection *connection = NULL;
  assert_refused(heddle_connect(&options, &connection), HEDDLE_NO_DAEMON, "absent");
  assert_null(connection);
  assert_string_equal(heddle_status_name(HEDDLE_NO_DAEMON), "no-daemon");
}

static void the_daemon_describes_itself(void **state) {
  struct session *session = *state;
  const heddle_daemon_info *info;
  assert_ok(heddle_daemon_query(session->connection, &info));
  assert_int_equal(info->pid, test_daemon.pid);
  assert_string_equal(info->version, heddle_version());
  assert_false(info->on_demand);
  heddle_free(info);
}

static size_t open_descriptors(pid_t pid) {
  char path[32];
  snprintf(path, sizeof path, "/proc/%d/fd", pid);
  DIR *directory = opendir(path);
  assert_non_null(directory);
  size_t count = 0;
  while (directory && readdir(directory))
    count++;
  if (directory)
    closedir(directory);
  return count;
}

static void use_descriptors(struct session *session, bool release) {
  heddle_buffer *x = new_iota(session, 64);
  heddle_event *done = enqueue_add(session, session->queue, x, 1, NULL);
  int descriptor;
  assert_ok(heddle_event_descriptor(done, &descriptor));
  assert_sequence(session->queue, x, 1, 1);
  if (release) {
    heddle_event_release(done);
    heddle_buffer_release(x);
  }
}

/* Both sides close in the background, and the daemon may keep a few more workers warm. A leak of
 * one descriptor a round is far beyond that slack, and keeps the test here until its alarm. */
static void wait_for_descriptors(size_t own, size_t daemons) {
  while (open_descriptors(getpid()) > own || open_descriptors(test_daemon.pid) > daemons + 20)
    poll_again();
}

static void descriptors_do_not_leak(void **state) {
  struct session *session = *state;
  use_descriptors(session, true);
  size_t own = open_descriptors(getpid());
  size_t daemons = open_descriptors(test_daemon.pid);
  for (int round = 0; round < 60; round++) {
    struct session other;
    session_open(&other, &test_daemon);
    use_descriptors(&other, false);
    session_close(&other);
    use_descriptors(session, true);
  }
  wait_for_descriptors(own, daemons);
}

static void a_connection_holds_more_buffers_than_it_may_have_descriptors(void **state) {
  struct session *session = *state;
  size_t before = open_descriptors(getpid());
  heddle_buffer *buffers[1500];
  for (size_t i = 0; i < COUNT(buffers); i++) {
    buffers[i] = new_buffer(session, sizeof(int), NULL);
    enqueue_add(session, session->queue, buffers[i], (int)i, NULL);
  }
  for (size_t i = 0; i < COUNT(buffers); i++)
    assert_sequence(session->queue, buffers[i], (int)i, 0);
  assert_in_range(open_descriptors(getpid()), 0, before + 100);
}

static void no_signal_handler_is_installed(void **state) {
  struct session *session = *state;
  use_descriptors(session, true);
  const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGCHLD, SIGPIPE, SIGUSR1};
  for (size_t i = 0; i < COUNT(signals); i++) {
    struct sigaction action;
    assert_int_equal(sigaction(signals[i], NULL, &action), 0);
    assert_true(action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(threads_share_a_connection_and_queues),
      TEST(each_thread_has_its_own_error),
      TEST(a_forked_child_is_refused_and_harms_nothing),
      TEST(option_structs_may_be_older_or_newer),
      TEST(null_is_refused_or_ignored),
      TEST(an_absent_daemon_is_named),
      TEST(the_daemon_describes_itself),
      TEST(descriptors_do_not_leak),
      TEST(a_connection_holds_more_buffers_than_it_may_have_descriptors),
      TEST(no_signal_handler_is_installed),
  };
  return fixture_run(tests, COUNT(tests), NULL);
}
