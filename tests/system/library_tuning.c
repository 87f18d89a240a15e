/* heddle_tune(), and launches that take its winners. */
#include "fixture.h"
#include "tests/support/places.h"

enum { ITEMS = 64 };

static const heddle_group_size sizes[] = {{16, 1, 1}, {32, 1, 1}};

static heddle_kernel *open_kernel(struct session *session, const char *name, heddle_buffer *x) {
  const struct path path = build_path("tests/system/kernels/tune.cl");
  const heddle_build_options build = HEDDLE_OPTIONS(heddle_build_options, .path = path.text,
                                                    .devices = only_device(&session->device));
  heddle_program *program;
  heddle_kernel *kernel;
  assert_ok(heddle_program_build(session->connection, &build, &program));
  assert_ok(heddle_kernel_create(program, name, &kernel));
  assert_ok(heddle_set_buffer(kernel, "x", x));
  return kernel;
}

static heddle_status tune(struct session *session, heddle_kernel *kernel,
                          heddle_tune_options options, const heddle_tuning **tuning) {
  options.size = sizeof options;
  options.sizes = sizes;
  options.size_count = COUNT(sizes);
  return heddle_tune(session->queue, &(heddle_variants){1, &kernel}, GRID(.extent = {ITEMS}),
                     &options, tuning);
}

/* Gives the size that a launch took from a winner, or 0. */
static uint64_t launch_tuned(struct session *session, heddle_kernel *kernel) {
  heddle_event *done;
  const heddle_job_info *job;
  assert_ok(heddle_launch(session->queue, kernel, GRID(.extent = {ITEMS}), NULL, &done));
  assert_ok(heddle_event_wait(done, HEDDLE_FOREVER));
  assert_ok(heddle_event_job(done, &job));
  uint64_t size = job->tuned ? job->grid->local[0] : 0;
  heddle_free(job);
  return size;
}

static void a_winner_reaches_programs_built_before_and_after(void **state) {
  struct session *session = *state;
  heddle_buffer *x = new_iota(session, ITEMS);
  heddle_kernel *kernel = open_kernel(session, "fast_at_32", x);
  const heddle_tuning *tuning;
  assert_ok(tune(session, kernel, (heddle_tune_options){0}, &tuning));
  assert_sequence(session->queue, x, 0, 1);
  assert_int_equal(launch_tuned(session, kernel), 32);
  assert_int_equal(launch_tuned(session, open_kernel(session, "fast_at_32", x)), 32);
  assert_ok(heddle_winner_forget(session->connection, tuning->stored_id));
  assert_int_equal(launch_tuned(session, kernel), 0);
  assert_sequence(session->queue, x, 3, 1);
  assert_refused(heddle_winner_forget(session->connection, tuning->stored_id), HEDDLE_NOT_FOUND,
                 tuning->stored_id);
  heddle_free(tuning);
}

static heddle_status fit(void *context, heddle_kernel *kernel, size_t variant,
                         const heddle_grid *grid) {
  (void)context;
  (void)variant;
  return heddle_set_local(kernel, "scratch", 2 * sizeof(uint32_t) * grid->local[0]);
}

static void local_memory_must_be_what_the_winner_had(void **state) {
  struct session *session = *state;
  heddle_kernel *kernel = open_kernel(session, "staged", new_iota(session, ITEMS));
  const heddle_tuning *tuning;
  assert_ok(tune(session, kernel, (heddle_tune_options){.fit = fit}, &tuning));
  heddle_free(tuning);
  assert_ok(fit(NULL, kernel, 0, &(heddle_grid){.local = {ITEMS}}));
  assert_int_equal(launch_tuned(session, kernel), 0);

  const heddle_winner *winner;
  size_t position;
  assert_ok(heddle_winner_find(session->queue, &(heddle_variants){1, &kernel},
                               GRID(.extent = {ITEMS}), &winner, &position));
  assert_ok(fit(NULL, kernel, 0, &(heddle_grid){.local = {winner->local[0]}}));
  heddle_free(winner);
  assert_int_equal(launch_tuned(session, kernel), 32);
  assert_ok(heddle_winner_forget_all(session->connection));
}

/* With separate memory, only the caller's worker holds what the two additions wrote. */
static void a_crash_costs_the_caller_nothing(void **state) {
  struct session *session = *state;
  heddle_buffer *x = new_iota(session, ITEMS);
  heddle_buffer *other = new_iota(session, ITEMS);
  enqueue_add(session, session->queue, x, 5, NULL);
  enqueue_add(session, session->queue, other, 7, NULL);
  heddle_kernel *kernel = open_kernel(session, "moody", x);
  assert_ok(heddle_set_int(kernel, "far", INT64_C(1) << 42));
  const heddle_sweep sweep = {"MODE", (const char *[]){"3", "2", "1"}, 3};
  const heddle_tuning *tuning;
  assert_ok(
      tune(session, kernel, (heddle_tune_options){.sweeps = &sweep, .sweep_count = 1}, &tuning));
  assert_string_equal(tuning->winner->macros[0], "MODE=1");
  assert_string_equal(tuning->items[2]->reason, "x[9] is 16, not 15");
  assert_int_equal(tuning->items[3]->outcome, HEDDLE_TRIAL_FAILED);
  heddle_free(tuning);
  assert_sequence(session->queue, x, 5, 1);
  assert_sequence(session->queue, other, 7, 1);
  assert_int_equal(launch_tuned(session, kernel), 0); /* it lacks the winner's macro */
  assert_ok(heddle_winner_forget_all(session->connection));
}

static bool stop_at_the_race(void *context, const heddle_tune_progress *progress) {
  (void)context;
  return !progress->round;
}

static void the_callback_stops_it(void **state) {
  struct session *session = *state;
  heddle_kernel *kernel = open_kernel(session, "fast_at_32", new_iota(session, ITEMS));
  const heddle_tuning *tuning;
  assert_status(
      tune(session, kernel, (heddle_tune_options){.on_progress = stop_at_the_race}, &tuning),
      HEDDLE_CANCELLED);
  assert_int_equal(launch_tuned(session, kernel), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(a_winner_reaches_programs_built_before_and_after),
      TEST(local_memory_must_be_what_the_winner_had),
      TEST(a_crash_costs_the_caller_nothing),
      TEST(the_callback_stops_it),
  };
  return fixture_run(tests, COUNT(tests), NULL);
}
