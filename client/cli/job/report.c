#include "job/report.h"

#include <inttypes.h>

#include "check/finding.h"
#include "job/stop.h"
#include "proto/base/alloc.h"
#include "support/document.h"
#include "support/failure.h"
#include "support/quantity.h"

bool job_id_parse(const char *text, uint64_t *job) {
  return count_parse(text, job) ||
         REFUSE("'%.40s' is not a job's number; 'heddle jobs' lists them", text);
}

const char *job_state_name(heddle_job_state state) {
  static const char *const names[] = {
      [HEDDLE_JOB_QUEUED] = "queued",   [HEDDLE_JOB_RUNNING] = "running",
      [HEDDLE_JOB_STOPPED] = "stopped", [HEDDLE_JOB_DONE] = "done",
      [HEDDLE_JOB_FAILED] = "failed",   [HEDDLE_JOB_CANCELLED] = "cancelled"};
  return state < COUNT(names) ? names[state] : "unknown";
}

const char *job_priority_name(heddle_priority priority) {
  if (priority == HEDDLE_PRIORITY_NORMAL)
    return "normal";
  return priority < HEDDLE_PRIORITY_NORMAL ? "low" : "high";
}

static json_t *share_documents(const heddle_job_info *job) {
  json_t *shares = must(json_array());
  for (uint32_t i = 0; i < job->share_count; i++) {
    const heddle_job_share *share = job->shares[i];
    json_t *document = must(json_object());
    json_object_set_new(document, "id", document_count(share->device));
    json_object_set_new(document, "groups", document_count(share->groups));
    json_object_set_new(document, "batches", document_count(share->batches));
    json_object_set_new(document, "seconds", document_seconds(share->busy_ns));
    json_array_append_new(shares, document);
  }
  return shares;
}

static json_t *finding_documents(const heddle_job_info *job) {
  json_t *findings = must(json_array());
  for (size_t i = 0; i < job->check->finding_count; i++)
    json_array_append_new(findings, finding_document(job, job->check->findings[i]));
  return findings;
}

static void set_unless_empty(json_t *document, const char *key, const char *text) {
  if (*text)
    json_object_set_new(document, key, document_text(text));
}

json_t *job_document(const heddle_job_info *job) {
  const heddle_grid *grid = job->grid;
  json_t *document = must(json_object());
  json_object_set_new(document, "job", document_count(job->id));
  json_object_set_new(document, "state", document_text(job_state_name(job->state)));
  json_object_set_new(document, "cache", document_text(job->cache_hit ? "hit" : "miss"));
  json_object_set_new(document, "seconds", document_seconds(job->running_ns));
  json_object_set_new(document, "devices", share_documents(job));
  json_object_set_new(document, "kernel", document_text(job->kernel));
  json_object_set_new(document, "file", document_text(job->path));
  json_object_set_new(document, "global", document_counts(grid->global, grid->dimensions));
  json_object_set_new(document, "local", document_counts(grid->local, grid->dimensions));
  json_object_set_new(document, "tuned", json_boolean(job->tuned));
  json_object_set_new(document, "offset", document_counts(grid->offset, grid->dimensions));
  json_object_set_new(document, "groups", document_count(job->groups));
  json_object_set_new(document, "groups_done", document_count(job->groups_done));
  json_object_set_new(document, "queued_seconds", document_seconds(job->queued_ns));
  if (job->remaining_ns)
    json_object_set_new(document, "remaining_seconds", document_seconds(job->remaining_ns));
  if (job->results_ns)
    json_object_set_new(document, "results_seconds", document_seconds(job->results_ns));
  json_object_set_new(document, "priority", document_text(job_priority_name(job->priority)));
  json_object_set_new(document, "detached", json_boolean(job->detached));
  json_object_set_new(document, "resumable", json_boolean(job->resumable));
  if (job->stop)
    json_object_set_new(document, "stop", stop_document(job->stop));
  if (job->check)
    json_object_set_new(document, "findings", finding_documents(job));
  if (job->status != HEDDLE_OK && job->status != HEDDLE_PENDING)
    json_object_set_new(document, "cause", document_text(heddle_status_name(job->status)));
  set_unless_empty(document, "error", job->message);
  set_unless_empty(document, "waiting_for", job->waiting_for);
  set_unless_empty(document, "unsplit_reason", job->unsplit_reason);
  set_unless_empty(document, "note", job->note);
  return document;
}

void job_summarise(heddle_connection *connection, const heddle_job_info *job,
                   bool split_was_asked) {
  uint32_t devices = 0;
  if (job->state != HEDDLE_JOB_DONE || job->share_count == 0 ||
      heddle_device_count(connection, &devices) != HEDDLE_OK || devices < 2)
    return;
  AUTO_FREE char *shares = xstrdup("");
  for (uint32_t i = 0; i < job->share_count; i++) {
    AUTO_FREE char *before = shares;
    const heddle_job_share *share = job->shares[i];
    shares = xformat("%s%sdevice %" PRIu32 " ran %" PRIu64 " group%s", before, i ? ", " : "",
                     share->device, share->groups, share->groups == 1 ? "" : "s");
  }
  if (split_was_asked && *job->unsplit_reason)
    note("%s; not split: %s", shares, job->unsplit_reason);
  else
    note("%s", shares);
}
