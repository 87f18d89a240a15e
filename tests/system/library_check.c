/* Checked launches, through the library. */
#include "fixture.h"

#define CHECKS(...) (&(heddle_check_options)HEDDLE_OPTIONS(heddle_check_options, __VA_ARGS__))
#define KIND(name) HEDDLE_KIND_BIT(HEDDLE_FINDING_##name)

enum { ITEMS = 16 };

static const char source[] = "void put(global int *to, int i, int value) {\n"
                             "  to[i] = value;\n"
                             "}\n"
                             "kernel void copy(global int *to, global int *from, int bias) {\n"
                             "  int i = get_global_id(0);\n"
                             "  put(to, i, from[i] + bias); // heddle: allow(divide-by-zero)\n"
                             "}\n";

static heddle_status launch_copy(struct session *session, heddle_buffer *to, heddle_buffer *from,
                                 const heddle_check_options *check, heddle_event **event) {
  const heddle_build_options build =
      HEDDLE_OPTIONS(heddle_build_options, .path = "copy.cl", .source = source,
                     .devices = only_device(&session->device));
  heddle_program *program;
  heddle_kernel *kernel;
  assert_ok(heddle_program_build(session->connection, &build, &program));
  assert_ok(heddle_kernel_create(program, "copy", &kernel));
  assert_ok(heddle_set_buffer(kernel, "to", to));
  assert_ok(heddle_set_buffer(kernel, "from", from));
  assert_ok(heddle_set_int(kernel, "bias", 1));
  return heddle_launch(session->queue, kernel,
                       GRID(.extent = {ITEMS}, .local = {4}, .check = check), NULL, event);
}

static const heddle_job_info *check_copy(struct session *session, heddle_buffer *to,
                                         heddle_buffer *from, const heddle_check_options *check) {
  heddle_event *event;
  const heddle_job_info *job;
  assert_ok(launch_copy(session, to, from, check, &event));
  assert_ok(heddle_event_wait_stop(event, &job));
  assert_non_null(job->check);
  return job;
}

/* Frees the job. */
static void assert_kinds(const heddle_job_info *job, uint32_t expected) {
  uint32_t found = 0;
  for (size_t i = 0; i < job->check->finding_count; i++)
    found |= HEDDLE_KIND_BIT(job->check->findings[i]->kind);
  assert_int_equal(found, expected);
  heddle_free(job);
}

static void kinds_have_names(void **state) {
  (void)state;
  heddle_finding_kind kind;
  for (int i = HEDDLE_FINDING_OUT_OF_BOUNDS; i <= HEDDLE_FINDING_NAN; i++) {
    assert_ok(heddle_finding_kind_parse(heddle_finding_kind_name(i), &kind));
    assert_int_equal(kind, i);
  }
  assert_string_equal(heddle_finding_kind_name(HEDDLE_FINDING_RACE), "race");
  assert_string_equal(heddle_finding_kind_name(HEDDLE_FINDING_NAN + 1), "unknown");
  assert_refused(heddle_finding_kind_parse("races", &kind), HEDDLE_INVALID, "race, barrier-div");
}

static void a_job_with_findings_is_done_and_describes_them(void **state) {
  struct session *session = *state;
  heddle_buffer *to = new_iota(session, ITEMS - 3);
  const heddle_job_info *job = check_copy(session, to, new_iota(session, ITEMS), CHECKS());
  assert_int_equal(job->state, HEDDLE_JOB_DONE);
  assert_true(job->resumable);
  assert_int_equal(job->check->finding_count, 1);
  const heddle_finding *finding = job->check->findings[0];
  assert_int_equal(finding->threads, 3);
  assert_null(finding->other);
  const heddle_witness *example = finding->example;
  assert_in_range(example->thread, ITEMS - 3, ITEMS - 1);
  assert_int_equal(example->global_id[0], example->thread);
  assert_int_equal(example->local_id[0], example->thread % 4);
  assert_int_equal(example->group_id[0], 3);
  assert_int_equal(example->depth, 2);
  assert_string_equal(example->stack[0]->text, "to[i] = value;");
  assert_string_equal(example->stack[1]->function, "copy");
  assert_int_equal(example->stack[1]->line, 6);
  assert_int_equal(job->check->allowance_count, 1);
  assert_int_equal(job->check->allowances[0]->kind, HEDDLE_FINDING_DIVIDE_BY_ZERO);
  assert_false(job->check->allowances[0]->used);
  assert_kinds(job, KIND(OUT_OF_BOUNDS));
  assert_sequence(session->queue, to, 1, 1);
}

static void a_buffer_is_unset_only_on_request(void **state) {
  struct session *session = *state;
  heddle_buffer *to = new_iota(session, ITEMS);
  heddle_buffer *unset;
  const heddle_buffer_options options = HEDDLE_OPTIONS(heddle_buffer_options, .unset = 1);
  assert_ok(heddle_buffer_create(session->connection, ITEMS * sizeof(int), &options, &unset));
  assert_kinds(check_copy(session, to, new_buffer(session, ITEMS * sizeof(int), NULL), CHECKS()),
               0);
  assert_kinds(check_copy(session, to, unset, CHECKS()), KIND(UNINITIALIZED));
  assert_kinds(check_copy(session, to, unset, CHECKS(.faults_only = 1)), 0);
  assert_ok(heddle_write(session->queue, unset, 0, ITEMS * sizeof(int), (int[ITEMS]){0}));
  assert_kinds(check_copy(session, to, unset, CHECKS()), 0);
}

static void modes_go_by_argument(void **state) {
  struct session *session = *state;
  const heddle_buffer_mode right[] = {HEDDLE_MODE_WRITE_ONLY, HEDDLE_MODE_READ_ONLY};
  heddle_buffer *to = new_iota(session, ITEMS);
  heddle_buffer *from = new_iota(session, ITEMS);
  assert_kinds(check_copy(session, to, from, CHECKS(.modes = right, .mode_count = 2)), 0);
  assert_kinds(check_copy(session, to, from, CHECKS(.modes = right + 1, .mode_count = 1)),
               KIND(ACCESS_MODE));
}

static void a_kind_stops_the_job_unless_it_is_suppressed(void **state) {
  struct session *session = *state;
  const heddle_suppression suppressions[] = {{HEDDLE_KINDS_ALL, .kernel = "other"},
                                             {KIND(OUT_OF_BOUNDS), 2, "co*", "copy.cl"}};
  heddle_buffer *to = new_iota(session, ITEMS - 1);
  heddle_buffer *from = new_iota(session, ITEMS);
  heddle_check_options *check =
      CHECKS(.stop_on = KIND(OUT_OF_BOUNDS), .suppressions = suppressions, .suppression_count = 2);
  const heddle_job_info *job = check_copy(session, to, from, check);
  assert_int_equal(job->state, HEDDLE_JOB_DONE);
  assert_int_equal(job->check->used_suppression_count, 1);
  assert_int_equal(job->check->used_suppressions[0], 1);
  assert_kinds(job, 0);
  check->suppression_count = 1;
  job = check_copy(session, to, from, check);
  assert_int_equal(job->state, HEDDLE_JOB_STOPPED);
  assert_int_equal(job->stop->reason, HEDDLE_STOP_FAULT);
  assert_kinds(job, KIND(OUT_OF_BOUNDS));
}

static void wrong_options_are_refused_at_once(void **state) {
  struct session *session = *state;
  const heddle_buffer_mode modes[4] = {[2] = HEDDLE_MODE_READ_ONLY};
  const heddle_suppression empty = {0};
  const struct {
    const heddle_check_options *check;
    heddle_status status;
    const char *words;
  } cases[] = {
      {&(heddle_check_options){0}, HEDDLE_INVALID, "HEDDLE_OPTIONS"},
      {CHECKS(.kinds = 1 << 20), HEDDLE_UNSUPPORTED, "does not know"},
      {CHECKS(.kinds = KIND(RACE), .faults_only = 1), HEDDLE_INVALID, "only one"},
      {CHECKS(.stop_on = HEDDLE_KINDS_ALL), HEDDLE_INVALID, "stop_on"},
      {CHECKS(.faults_only = 1, .same_value = 1), HEDDLE_INVALID, "needs races"},
      {CHECKS(.suppressions = &empty, .suppression_count = 1), HEDDLE_INVALID, "[0] has no kinds"},
      {CHECKS(.suppressions = &empty, .suppression_count = 1025), HEDDLE_LIMIT, "1024"},
      {CHECKS(.modes = modes, .mode_count = 3), HEDDLE_INVALID, "'bias' is no buffer"},
      {CHECKS(.modes = modes, .mode_count = 4), HEDDLE_INVALID, "has 3 arguments"},
  };
  heddle_buffer *x = new_iota(session, ITEMS);
  for (size_t i = 0; i < COUNT(cases); i++)
    assert_refused(launch_copy(session, x, x, cases[i].check, NULL), cases[i].status,
                   cases[i].words);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(kinds_have_names),
      TEST(a_job_with_findings_is_done_and_describes_them),
      TEST(a_buffer_is_unset_only_on_request),
      TEST(modes_go_by_argument),
      TEST(a_kind_stops_the_job_unless_it_is_suppressed),
      TEST(wrong_options_are_refused_at_once),
  };
  return fixture_run(tests, COUNT(tests), NULL);
}
