/* The verb check: one launch, as `run` makes it, with the checker. */
#include <stdlib.h>

#include "check/finding.h"
#include "check/summary.h"
#include "job/follow.h"
#include "job/interrupt.h"
#include "job/job_record.h"
#include "job/launch.h"
#include "job/report.h"
#include "job/stop.h"
#include "proto/base/alloc.h"
#include "support/document.h"
#include "support/failure.h"

static const struct table_column columns[] = {
    {.key = "kind"}, {.key = "label"},   {.key = "kernel"},  {.key = "launch"}, {.key = "file"},
    {.key = "line"}, {.key = "threads"}, {.key = "message"}, {.key = "source"}, {0},
};

/* It points into itself, so it must not move. */
struct check {
  struct request request;
  struct check_settings settings;
  heddle_buffer_mode *modes;
  struct check_summary summary;
  struct session session;
  const heddle_job_info *job; /* at its stop or its end; NULL if it never came to one */
  bool stays;                 /* stopped, for inspection */
};

static void check_clear(struct check *check) {
  heddle_free(check->job);
  session_close(&check->session);
  summary_clear(&check->summary);
  free(check->modes);
  check_settings_clear(&check->settings);
  request_clear(&check->request);
}

static void print_finding(const heddle_job_info *job, const heddle_finding *finding,
                          uint64_t launch) {
  (void)launch;
  finding_write(stdout, job, finding, 0);
}

static bool parse(const struct invocation *invocation, struct check *check) {
  struct request *request = &check->request;
  if (!request_parse(invocation, request) || !check_settings_parse(invocation, &check->settings))
    return false;
  if (request->launch.detach || request->trace.path)
    return REFUSE("--detach and --trace are for 'heddle run'");
  for (size_t i = 0; i < request->results.count; i++)
    if (request->results.items[i].printed && invocation->format == OUTPUT_CSV)
      return REFUSE("with --csv, stdout holds the findings: give --out in place of --print");
  request->launch.check = &check->settings.options;
  return true;
}

static bool set_modes(const struct invocation *invocation, struct check *check,
                      heddle_kernel *kernel) {
  const heddle_kernel_info *info = NULL;
  if (!library_ok(heddle_kernel_describe(kernel, &info)))
    return false;
  check->settings.options.modes = check->modes = xalloc(info->argument_count, sizeof *check->modes);
  check->settings.options.mode_count = info->argument_count;
  for (size_t i = 0; i < invocation->option_count; i++) {
    const struct given_option *option = &invocation->options[i];
    bool read_only = option->id == OPTION_READ_ONLY;
    if (!read_only && option->id != OPTION_WRITE_ONLY)
      continue;
    heddle_buffer_mode mode = read_only ? HEDDLE_MODE_READ_ONLY : HEDDLE_MODE_WRITE_ONLY;
    uint32_t index = 0;
    if (!library_ok(heddle_argument_index(kernel, option->value, &index)))
      return FAILED_IN("--%s-only", read_only ? "read" : "write");
    if (check->modes[index] && check->modes[index] != mode)
      return REFUSE("'%s' cannot be both --read-only and --write-only", option->value);
    check->modes[index] = mode;
  }
  return true;
}

/* A timeout, or a fault that no option asked for, only means that the check is incomplete. */
static bool judge_stop(struct check *check) {
  const heddle_stop *stop = check->job->stop;
  if (stop->reason == HEDDLE_STOP_TIMEOUT)
    return FAIL("the check timed out, so it is incomplete\n"
                "checking is slower than running: give a longer --timeout, or a smaller grid");
  if (stop->reason == HEDDLE_STOP_FAULT && !check->settings.options.stop_on)
    return FAIL("the check is incomplete: %s", stop->message);
  check->stays = true;
  return true;
}

static bool judge(struct check *check, bool waited) {
  heddle_status described = heddle_event_job(check->session.job_watch, &check->job);
  if (described != HEDDLE_OK)
    return waited && library_ok(described);
  if (check->job->status == HEDDLE_BUILD_FAILED)
    return FAILED_IN("%s could not be instrumented, so it was not checked", check->job->kernel);
  if (!waited)
    return false;
  if (!check->job->check && !check->job->stop)
    return FAIL("the daemon ran the kernel without checking it: is it older than this command?");
  return check->job->stop ? judge_stop(check) : summary_require_complete(check->job);
}

/* If the command is killed, an earlier check's report must not pass for this one's. */
static bool save_unfinished_report(const struct check *check) {
  AUTO_JSON json_t *document = summary_document(&check->summary);
  json_object_set_new(document, "error", document_text("the check has not finished"));
  return !check->settings.report.target || summary_save(&check->summary, document);
}

/* The job stays only if it stops for inspection. */
static bool run_job(const struct invocation *invocation, struct check *check) {
  struct session *session = &check->session;
  struct followed_job followed = {session, .on_interrupt = INTERRUPT_CANCELS};
  heddle_kernel *kernel = NULL;
  int signals = -1;
  if (!session_open(session, invocation, SESSION_KERNEL_OUTPUT) ||
      !launch_prepare(&check->request, session, &kernel) || !set_modes(invocation, check, kernel) ||
      !interrupt_hold(&signals))
    return false;
  bool launched = launch_for_inspection(&check->request, session, kernel, &followed.id);
  followed.event = session->job_watch;
  bool succeeded =
      launched && save_unfinished_report(check) && judge(check, follow_wait(&followed));
  if (check->stays)
    succeeded = check->stays =
        job_record_leave(session, followed.id, &check->request.results, &check->settings);
  if (launched && !check->stays)
    launch_discard(session, followed.id);
  interrupt_release(signals);
  return succeeded;
}

static json_t *make_document(struct check *check, bool succeeded) {
  json_t *document = summary_job_document(&check->summary, check->job, succeeded);
  if (!succeeded && check->job && check->job->stop) {
    bool timed_out = check->job->stop->reason == HEDDLE_STOP_TIMEOUT;
    json_object_set_new(document, "state", document_text(job_state_name(HEDDLE_JOB_FAILED)));
    json_object_set_new(
        document, "cause",
        document_text(heddle_status_name(timed_out ? HEDDLE_TIMED_OUT : HEDDLE_DEVICE_FAILED)));
  }
  return document;
}

static void print_outcome(struct check *check, json_t *document, bool delivered) {
  const struct results *results = &check->request.results;
  if (results->format == OUTPUT_JSON)
    json_object_set_new(document, "output", session_output(&check->session));
  if (results->format == OUTPUT_CSV)
    table_write_csv(stdout, columns, json_object_get(document, "findings"));
  if (delivered)
    results_print(results, document);
  else if (results->format == OUTPUT_JSON)
    document_print(document);
  if (results->format == OUTPUT_JSON)
    return;
  session_tell_note(&check->session, check->job);
  if (check->stays)
    stop_write(results->format == OUTPUT_CSV ? stderr : stdout, check->session.connection,
               check->job, NULL);
  summary_print(&check->summary);
  if (check->stays) {
    stop_explain_results(check->job->id, results, true);
    stop_suggest_commands(check->job->id);
  }
}

/* A check that fails writes its report too, so that no earlier one passes for it. A command line
 * that is refused writes nothing. */
static bool run(const struct invocation *invocation) {
  AUTO(check_clear) struct check check = {0};
  if (!parse(invocation, &check))
    return false;
  summary_init(&check.summary, &check.settings,
               invocation->format == OUTPUT_TEXT ? print_finding : NULL);
  bool succeeded = run_job(invocation, &check);
  if (!succeeded && !check.session.job_watch && failure_status() == STATUS_BAD_INPUT)
    return false;
  if (check.job)
    summary_add(&check.summary, check.job, 1);
  if (succeeded && !check.stays)
    succeeded = results_fetch(&check.request.results, &check.session);
  AUTO_JSON json_t *document = make_document(&check, succeeded);
  bool saved = summary_save(&check.summary, document);
  if (!saved)
    json_object_set_new(document, "error", document_text(failure_message()));
  if (check.job)
    print_outcome(&check, document, succeeded && !check.stays);
  return succeeded && saved && summary_conclude(&check.summary);
}

const struct verb check_verb = {
    .name = "check",
    .summary = "Run a kernel, and find its stray accesses, races and other bugs",
    .usage = "FILE KERNEL --global X[,Y[,Z]] [OPTION]... NAME=VALUE...",
    .help = "The grid, the values and the other options are as for 'heddle run', but for --detach\n"
            "and --trace.\n\n" CHECK_OPTIONS_HELP
            "  --read-only NAME    a write to this buffer is a finding; may be repeated\n"
            "  --write-only NAME   a read of this buffer is a finding; may be repeated\n"
            "\nA comment '// heddle: allow(KIND)' hides that kind on its line.\n"
            "\nExample:\n"
            "  heddle check saxpy --global 8 n=8 a=2 x=iota:8 y=zeros:6\n",
    .short_options = REQUEST_SHORT_OPTIONS,
    .options = request_options,
    .shared_options = {check_options, mode_options},
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .prints_table = true,
    .run = run,
};
