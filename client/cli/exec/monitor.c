#include "exec/monitor.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <utlist.h>

#include "check/finding.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"
#include "session.h"
#include "support/document.h"
#include "support/escape.h"
#include "support/failure.h"

static_assert((int)MAX_GLOB_BYTES <= (int)LINK_GLOB_BYTES, "every suppression fits a packet");

struct checked_launch {
  const struct link *link;
  uint64_t job;
  uint64_t number;
  heddle_event *job_watch;
  atomic_bool ended; /* the library's thread has done with it */
  struct checked_launch *prev, *next;
};

static void print_finding(const heddle_job_info *job, const heddle_finding *finding,
                          uint64_t launch) {
  finding_write(stderr, job, finding, launch);
}

static void warn_of_fault(const heddle_job_info *job, const heddle_finding *finding,
                          uint64_t launch) {
  const heddle_source_line *place = finding->example->stack[0];
  text_write_line(stderr,
                  "heddle: warning: %s:%" PRIu32 ": %s (skipped, in launch %" PRIu64
                  ", of kernel %s; --on-fault stop stops there)",
                  place->file, place->line, finding->message, launch, job->kernel);
}

/* Takes `message`. */
static void count_failure(struct monitor *monitor, char *message) {
  if (monitor->failures++)
    free(message);
  else
    monitor->first_failure = message;
}

/* Call it while heddle_error() says why. */
static void count_lost(struct monitor *monitor, uint64_t number) {
  monitor->summary.unfinished++;
  count_failure(
      monitor, xformat("the findings of launch %" PRIu64 " were lost: %s", number, heddle_error()));
}

/* Why the checker is to blame for a job that was not checked to its end, or NULL. */
static const char *failure_of(const heddle_job_info *job) {
  switch (job->status) {
  case HEDDLE_OK:
    if (!job->check)
      return "the daemon gave no report";
    return *job->check->incomplete ? job->check->incomplete : NULL;
  case HEDDLE_PENDING:
  case HEDDLE_CANCELLED:
  case HEDDLE_DEPENDENCY_FAILED:
    return NULL;
  default:
    return job->message;
  }
}

static void count_native_run(struct monitor *monitor, const heddle_job_info *job) {
  json_t *kernel = json_object_get(monitor->native_kernels, job->kernel);
  if (!kernel) {
    text_write_line(stderr, NATIVE_RUN_WARNING, job->kernel, job->native_reason);
    kernel = must(json_pack("{so so si}", "kernel", document_text(job->kernel), "reason",
                            document_text(job->native_reason), "launches", 0));
    json_object_set_new_nocheck(monitor->native_kernels, job->kernel, kernel);
  }
  json_t *launches = json_object_get(kernel, "launches");
  json_integer_set(launches, json_integer_value(launches) + 1);
}

static void take_in(struct monitor *monitor, const struct checked_launch *launch) {
  AUTO_RESULT const heddle_job_info *job = NULL;
  if (heddle_event_job(launch->job_watch, &job) != HEDDLE_OK) {
    count_lost(monitor, launch->number);
    return;
  }
  if (*job->native_reason) {
    count_native_run(monitor, job);
    return;
  }
  summary_add(&monitor->summary, job, launch->number);
  const char *failure = failure_of(job);
  if (failure)
    count_failure(monitor, xformat("launch %" PRIu64 ", of kernel %s, could not be %s: %s",
                                   launch->number, job->kernel,
                                   job->status == HEDDLE_BUILD_FAILED ? "instrumented" : "checked",
                                   failure));
}

static void take_in_ended(void *context) {
  struct monitor *monitor = context;
  struct checked_launch *launch;
  struct checked_launch *next;
  DL_FOREACH_SAFE (monitor->launches, launch, next) {
    if (!launch->ended)
      continue;
    take_in(monitor, launch);
    DL_DELETE(monitor->launches, launch);
    heddle_event_release(launch->job_watch);
    free(launch);
  }
}

static void mark_ended(void *context, heddle_event *job_watch, heddle_status status) {
  (void)job_watch, (void)status;
  struct checked_launch *launch = context;
  const struct link *link = launch->link;
  launch->ended = true;
  link_wake(link);
}

static void follow(struct monitor *monitor, const struct link_news *news) {
  struct checked_launch *launch = xalloc(1, sizeof *launch);
  *launch = (struct checked_launch){&monitor->link, news->job, .number = news->launch};
  if (heddle_job_watch(monitor->connection, news->job, &launch->job_watch) == HEDDLE_OK &&
      heddle_event_notify(launch->job_watch, mark_ended, launch) == HEDDLE_OK) {
    DL_APPEND(monitor->launches, launch);
    return;
  }
  count_lost(monitor, news->launch);
  heddle_event_release(launch->job_watch);
  free(launch);
}

/* Earlier launches come first, so that a finding keeps the number of the first that had it. */
static void preview(struct monitor *monitor, uint64_t id) {
  AUTO_RESULT const heddle_job_info *job = NULL;
  if (heddle_job_get(monitor->connection, id, &job) != HEDDLE_OK)
    return;
  take_in_ended(monitor);
  const struct checked_launch *launch;
  // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it loses track of utlist's deletions
  DL_SEARCH_SCALAR(monitor->launches, launch, job, id);
  if (launch)
    summary_preview(&monitor->summary, job, launch->number);
}

static void hear(void *context, const struct link_news *news) {
  struct monitor *monitor = context;
  if (news->happening == LINK_LAUNCHED)
    follow(monitor, news);
  else if (news->happening == LINK_STOPPED)
    preview(monitor, news->job);
  else
    monitor->any_skipped = true;
}

bool monitor_start(struct monitor *monitor, heddle_connection *connection,
                   struct check_settings *settings) {
  monitor->connection = connection;
  monitor->native_kernels = must(json_object());
  summary_init(&monitor->summary, settings,
               settings->options.faults_only ? warn_of_fault : print_finding);
  return link_open(&monitor->link, &settings->options,
                   (struct link_handlers){hear, take_in_ended, monitor});
}

void monitor_stop(struct monitor *monitor) {
  link_stop(&monitor->link);
  const struct checked_launch *launch;
  DL_FOREACH (monitor->launches, launch)
    take_in(monitor, launch);
}

static json_t *list_native_kernels(const struct monitor *monitor) {
  json_t *list = must(json_array());
  const char *name = NULL;
  json_t *kernel = NULL;
  json_object_foreach (monitor->native_kernels, name, kernel)
    json_array_append(list, kernel);
  return list;
}

static bool require_all_instrumented(const struct monitor *monitor) {
  AUTO_FREE char *names = NULL;
  const char *name = NULL;
  json_t *kernel = NULL;
  json_object_foreach (monitor->native_kernels, name, kernel)
    text_join(&names, ", ", name);
  return !names ||
         FAIL("the check is incomplete: kernel%s %s could not be instrumented, and ran natively\n"
              "--skip-kernel GLOB leaves a kernel out on purpose",
              text_plural(json_object_size(monitor->native_kernels)), names);
}

static bool judge(const struct monitor *monitor) {
  const struct check_summary *summary = &monitor->summary;
  if (monitor->failures > 1)
    return FAIL("%s\n%" PRIu64 " launches could not be checked in all", monitor->first_failure,
                monitor->failures);
  if (monitor->failures)
    return FAIL("%s", monitor->first_failure);
  if (!require_all_instrumented(monitor))
    return false;
  if (summary->launches || json_object_size(summary->findings))
    return true;
  if (summary->unfinished)
    return FAIL("no kernel ran to its end, so nothing was checked\n"
                "the program must wait for its launches, as clFinish() does");
  if (monitor->any_skipped) {
    note("--skip-kernel left out every launch, so nothing was checked");
    return true;
  }
  return FAIL("no kernel ran, so nothing was checked\n"
              "the program made no launch through Heddle, or --kernel and --launch chose none");
}

int monitor_conclude(struct monitor *monitor, enum output_format format) {
  AUTO_JSON json_t *document = summary_document(&monitor->summary);
  json_object_set_new(document, "kernels_not_instrumented", list_native_kernels(monitor));
  summary_print(&monitor->summary);
  bool complete = judge(monitor);
  if (!complete) {
    json_object_set_new(document, "error", document_text(failure_message()));
    failure_report();
  }
  if (format == OUTPUT_JSON)
    document_print(document);
  bool saved = summary_save(&monitor->summary, document);
  if (!saved)
    failure_report();
  int status = summary_status(&monitor->summary);
  return status || (complete && saved) ? status : STATUS_FAILED;
}

int monitor_conclude_skipping(const struct monitor *monitor) {
  size_t faults = json_object_size(monitor->summary.findings) + monitor->summary.left_out;
  if (!faults && !monitor->failures)
    return 0;
  if (faults)
    failure_set(STATUS_FAILED,
                "skipped faults in %zu place%s, so the program's results may be wrong\n"
                "--check explains them, and --on-fault stop stops at the first",
                faults, text_plural(faults));
  else
    failure_set(STATUS_FAILED, "%s", monitor->first_failure);
  failure_report();
  return STATUS_FAILED;
}

void monitor_clear(struct monitor *monitor) {
  struct checked_launch *launch;
  struct checked_launch *next;
  link_close(&monitor->link);
  DL_FOREACH_SAFE (monitor->launches, launch, next)
    free(launch);
  summary_clear(&monitor->summary);
  free(monitor->first_failure);
  json_decref(monitor->native_kernels);
}
