#include "job/follow.h"

#include <errno.h>
#include <poll.h>
#include <string.h>

#include "check/finding.h"
#include "job/interrupt.h"
#include "job/progress.h"
#include "job/report.h"
#include "job/stop.h"
#include "proto/base/alloc.h"
#include "support/document.h"
#include "support/failure.h"
#include "support/quantity.h"

enum { FIRST_PROGRESS_MS = 500, PROGRESS_INTERVAL_MS = 200 };

static void show_progress(heddle_event *event) {
  AUTO_RESULT const heddle_job_info *info = NULL;
  if (heddle_event_job(event, &info) == HEDDLE_OK)
    progress_draw(info);
}

static bool wait_for_end(heddle_event *event, int signals) {
  struct pollfd polled[] = {{.events = POLLIN}, {.fd = signals, .events = POLLIN}};
  if (!library_ok(heddle_event_descriptor(event, &polled[0].fd)))
    return false;
  for (int timeout = progress_is_wanted() ? FIRST_PROGRESS_MS : -1;;) {
    int ready = poll(polled, COUNT(polled), timeout);
    if (ready < 0 && errno != EINTR)
      return FAIL("cannot wait for the job: %s", strerror(errno));
    if (polled[1].revents && !interrupt_check())
      return false;
    if (polled[0].revents)
      return true;
    if (ready == 0) {
      show_progress(event);
      timeout = PROGRESS_INTERVAL_MS;
    }
  }
}

static void ask_to_pause(const struct followed_job *job) {
  AUTO_RESULT const heddle_job_info *info = NULL;
  progress_erase();
  if (heddle_event_job(job->event, &info) == HEDDLE_OK && info->status == HEDDLE_PENDING &&
      heddle_job_pause(job->session->connection, info->id) != HEDDLE_OK)
    note("%s\npress Ctrl-C again to stop waiting", heddle_error());
}

bool follow_wait(const struct followed_job *job) {
  int signals = -1;
  if (!interrupt_hold(&signals))
    return false;
  bool ended = wait_for_end(job->event, signals);
  if (!ended && job->on_interrupt == INTERRUPT_PAUSES && interrupt_forgive()) {
    ask_to_pause(job);
    ended = wait_for_end(job->event, signals);
  }
  progress_erase();
  interrupt_release(signals);
  if (ended)
    return library_ok(heddle_event_poll(job->event));
  if (job->on_interrupt != INTERRUPT_CANCELS)
    return FAILED_WITH_HINT("the job goes on; 'heddle cancel' ends it");
  heddle_event_cancel(job->event);
  heddle_status end = heddle_event_wait(job->event, CANCEL_PATIENCE_SECONDS * SECOND);
  return FAILED_WITH_HINT("%sno outputs were written",
                          end == HEDDLE_CANCELLED ? "the job was cancelled, and " : "");
}

static json_t *make_document(const struct followed_job *job, const heddle_job_info *info,
                             bool succeeded) {
  if (job->summary)
    return summary_job_document(job->summary, info, succeeded);
  json_t *document = job_document(info);
  if (!succeeded)
    json_object_set_new(document, "error", document_text(failure_message()));
  return document;
}

static void describe(const struct followed_job *job, const heddle_job_info *info, bool stopped,
                     enum output_format format) {
  if (stopped) {
    stop_write(format == OUTPUT_CSV ? stderr : stdout, job->session->connection, info, job->focus);
    return;
  }
  for (size_t i = 0; job->has_findings && i < info->check->finding_count; i++)
    finding_write(stderr, info, info->check->findings[i], 0);
  job_summarise(job->session->connection, info, job->split_was_asked);
}

bool follow_report(struct followed_job *job, bool succeeded, struct results *results) {
  AUTO_RESULT const heddle_job_info *info = NULL;
  heddle_status described = heddle_event_job(job->event, &info);
  if (described != HEDDLE_OK)
    return succeeded && library_ok(described);
  bool stopped = succeeded && info->stop;
  job->id = info->id;
  job->state = info->state;
  job->has_findings = !stopped && info->check && info->check->finding_count;
  bool wants_json = results->format == OUTPUT_JSON;
  if (!wants_json || info->resumable)
    session_tell_note(job->session, info);
  if (!wants_json)
    describe(job, info, stopped, results->format);
  if (job->summary)
    summary_add(job->summary, info, 1);
  bool fetched = succeeded && !stopped && summary_require_complete(info) &&
                 results_fetch(results, job->session);

  AUTO_JSON json_t *document = make_document(job, info, stopped || fetched);
  bool saved = !job->summary || summary_save(job->summary, document);
  if (!saved)
    json_object_set_new(document, "error", document_text(failure_message()));
  if (wants_json)
    json_object_set_new(document, "output", session_output(job->session));
  if (fetched)
    results_print(results, document);
  else if (wants_json)
    document_print(document);
  if (job->summary && !stopped && !wants_json)
    summary_print(job->summary);
  return saved && (stopped || fetched);
}
