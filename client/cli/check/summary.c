#include "check/summary.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "check/finding.h"
#include "job/report.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"
#include "support/document.h"
#include "support/escape.h"
#include "support/failure.h"

void summary_init(struct check_summary *summary, struct check_settings *settings,
                  summary_listener *on_finding) {
  *summary =
      (struct check_summary){.settings = settings,
                             .on_finding = on_finding,
                             .findings = must(json_object()),
                             .allowances = must(json_object()),
                             .used_suppressions = xalloc(settings->suppressions.count,
                                                         sizeof *summary->used_suppressions)};
}

void summary_clear(struct check_summary *summary) {
  json_decref(summary->findings);
  json_decref(summary->allowances);
  free(summary->used_suppressions);
}

static uint64_t count_of(const json_t *object, const char *key) {
  return (uint64_t)json_integer_value(json_object_get(object, key));
}

static const char *text_of(const json_t *object, const char *key) {
  return json_string_value(json_object_get(object, key));
}

/* A job's later report holds all of its earlier ones, so it replaces them. */
static void merge_finding(struct check_summary *summary, const heddle_job_info *job,
                          const heddle_finding *finding, uint64_t launch, bool last) {
  const heddle_source_line *place = finding->example->stack[0];
  bool of_kernel = finding->line_count != 0;
  AUTO_FREE char *key =
      xformat("%d %s %s %" PRIu32 " %s", (int)finding->kind, finding->label, job->kernel,
              of_kernel ? 0 : place->line, of_kernel ? "" : place->file);
  json_t *known = json_object_get(summary->findings, key);
  if (known && count_of(known, "job") != job->id) {
    json_object_set_new(known, "launches", document_count(count_of(known, "launches") + last));
    finding_add_lines(known, finding);
    return;
  }
  if (!known && summary->on_finding)
    summary->on_finding(job, finding, launch);
  json_t *document = finding_document(job, finding);
  json_object_set_new(document, "launch", document_count(launch));
  json_object_set_new(document, "launches",
                      document_count(known ? count_of(known, "launches") : 1));
  json_object_set_new_nocheck(summary->findings, key, document);
}

static void merge_allowance(struct check_summary *summary, const heddle_allowance *allowance) {
  const char *kind = heddle_finding_kind_name(allowance->kind);
  AUTO_FREE char *key = xformat("%s %" PRIu32 " %s", kind, allowance->line, allowance->file);
  if (allowance->used)
    json_object_set_new_nocheck(summary->allowances, key, json_null());
  else if (!json_object_get(summary->allowances, key))
    json_object_set_new_nocheck(summary->allowances, key,
                                must(json_pack("{so so so}", "file", document_text(allowance->file),
                                               "line", document_count(allowance->line), "text",
                                               must(json_sprintf("heddle: allow(%s)", kind)))));
}

void summary_preview(struct check_summary *summary, const heddle_job_info *job, uint64_t launch) {
  for (size_t i = 0; job->check && i < job->check->finding_count; i++)
    merge_finding(summary, job, job->check->findings[i], launch, false);
}

void summary_add(struct check_summary *summary, const heddle_job_info *job, uint64_t launch) {
  const heddle_check_report *report = job->check;
  if (report && job->state == HEDDLE_JOB_DONE)
    summary->launches++;
  else
    summary->unfinished++;
  if (!report)
    return;
  for (size_t i = 0; i < report->finding_count; i++)
    merge_finding(summary, job, report->findings[i], launch, true);
  for (size_t i = 0; i < report->allowance_count; i++)
    merge_allowance(summary, report->allowances[i]);
  for (size_t i = 0; i < report->used_suppression_count; i++)
    if (report->used_suppressions[i] < summary->settings->suppressions.count)
      summary->used_suppressions[report->used_suppressions[i]] = true;
  summary->left_out += report->left_out;
  summary->shadow_bytes = MAX(summary->shadow_bytes, report->shadow_bytes);
}

/* Lines of suppression files, then comments. What has not run to its end might have used any. */
static json_t *list_unused(const struct check_summary *summary) {
  json_t *unused = must(json_array());
  if (!summary->launches || summary->unfinished)
    return unused;
  const struct suppressions *suppressions = &summary->settings->suppressions;
  for (size_t i = 0; i < suppressions->count; i++) {
    const struct suppression_origin *origin = &suppressions->origins[i];
    if (!summary->used_suppressions[i] &&
        suppressions->items[i].kinds & summary->settings->options.kinds)
      json_array_append_new(
          unused,
          must(json_pack("{so so so}", "file", document_text(origin->path), "line",
                         document_count(origin->line), "text", document_text(origin->text))));
  }
  const char *key = NULL;
  json_t *comment = NULL;
  json_object_foreach (summary->allowances, key, comment)
    if (!json_is_null(comment))
      json_array_append(unused, comment);
  return unused;
}

json_t *summary_document(const struct check_summary *summary) {
  json_t *findings = must(json_array());
  const char *key = NULL;
  json_t *finding = NULL;
  json_object_foreach (summary->findings, key, finding)
    json_array_append(findings, finding);
  json_t *document = must(json_object());
  json_object_set_new(document, "findings", findings);
  json_object_set_new(document, "findings_left_out", document_count(summary->left_out));
  json_object_set_new(document, "unused_suppressions", list_unused(summary));
  json_object_set_new(document, "launches_checked", document_count(summary->launches));
  json_object_set_new(document, "launches_unfinished", document_count(summary->unfinished));
  json_object_set_new(document, "shadow_bytes", document_count(summary->shadow_bytes));
  return document;
}

json_t *summary_job_document(const struct check_summary *summary, const heddle_job_info *job,
                             bool succeeded) {
  json_t *document = job ? job_document(job) : must(json_object());
  json_object_update_new(document, summary_document(summary));
  if (!succeeded)
    json_object_set_new(document, "error", document_text(failure_message()));
  else if (job && job->stop)
    json_object_set_new(
        document, "error",
        must(json_sprintf("the check is incomplete: job %" PRIu64 " is stopped", job->id)));
  return document;
}

bool summary_require_complete(const heddle_job_info *job) {
  return !job->check || !*job->check->incomplete ||
         FAIL("the check is incomplete: %s", job->check->incomplete);
}

void summary_print(const struct check_summary *summary) {
  AUTO_JSON json_t *unused = list_unused(summary);
  fflush(stdout);
  for (size_t i = 0; i < json_array_size(unused); i++) {
    const json_t *item = json_array_get(unused, i);
    text_write_line(stderr, "warning: %s:%" PRIu64 ": unused suppression: %s",
                    text_of(item, "file"), count_of(item, "line"), text_of(item, "text"));
  }
  if (summary->left_out)
    fprintf(stderr, "warning: %" PRIu64 " more finding%s did not fit a launch's report\n",
            summary->left_out, text_plural(summary->left_out));
  size_t count = json_object_size(summary->findings);
  if (!count && !summary->launches)
    return;
  uint64_t launches = summary->launches + summary->unfinished;
  AUTO_FREE char *found = count ? xformat("%zu", count) : xstrdup("no");
  fprintf(stderr, "check: %s finding%s in %" PRIu64 " launch%s", found, text_plural(count),
          launches, launches == 1 ? "" : "es");
  if (summary->unfinished)
    fprintf(stderr, ", of which %" PRIu64 " did not finish", summary->unfinished);
  fputc('\n', stderr);
}

bool summary_save(const struct check_summary *summary, const json_t *document) {
  struct output_file *file = &summary->settings->report;
  if (!file->path)
    return true;
  if (!output_file_open(file))
    return false;
  document_write(file->stream, document);
  return output_file_close(file) && output_file_commit(file);
}

int summary_status(const struct check_summary *summary) {
  return json_object_size(summary->findings) ? summary->settings->error_status : 0;
}

bool summary_conclude(const struct check_summary *summary) {
  int status = summary_status(summary);
  if (status)
    failure_set_reported((enum exit_status)status);
  return !status;
}
