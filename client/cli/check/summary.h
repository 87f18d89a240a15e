/* Collects what a check has found over all of its launches, and ends the check with a report and an
 * exit status. `heddle check` has one launch, but a program under `heddle exec --check` may repeat
 * a faulty one thousands of times. So findings of one kind and label, in one kernel and on one
 * line, count as one, which keeps the details of its first launch. So do a kernel's findings of
 * lockstep, whose lines add up. The summary also notes which suppressions were used, to warn of the
 * others. */
#pragma once

#include <jansson.h>

#include "check/options.h"

/* Called for each finding that is new. */
typedef void summary_listener(const heddle_job_info *job, const heddle_finding *finding,
                              uint64_t launch);

struct check_summary {
  struct check_settings *settings;
  summary_listener *on_finding; /* may be NULL */
  json_t *findings;             /* by what makes them one, in the order found */
  json_t *allowances;           /* by kind and place: the comment, or null once it has been used */
  bool *used_suppressions;
  uint64_t launches;   /* checked to their end */
  uint64_t unfinished; /* launches that were not */
  uint64_t left_out;
  uint64_t shadow_bytes; /* the most that a launch took */
};

void summary_init(struct check_summary *summary, struct check_settings *settings,
                  summary_listener *on_finding);
void summary_clear(struct check_summary *summary);

/* Takes in the findings of a job that has not ended, without counting its launch. */
void summary_preview(struct check_summary *summary, const heddle_job_info *job, uint64_t launch);

/* Takes in a job's last description, and counts its launch as checked or as unfinished. */
void summary_add(struct check_summary *summary, const heddle_job_info *job, uint64_t launch);

/* The members of a report: "findings" and the rest. */
json_t *summary_document(const struct check_summary *summary);

/* The report of a check of one job, which may be NULL. Unless the command has `succeeded` so far,
 * the current failure is its "error". A stopped job's report has an "error" too. */
json_t *summary_job_document(const struct check_summary *summary, const heddle_job_info *job,
                             bool succeeded);

/* Fails if the checker says that it may have missed findings in the job. */
bool summary_require_complete(const heddle_job_info *job);

/* Warns on stderr of unused suppressions, and prints the totals. */
void summary_print(const struct check_summary *summary);

/* Writes the file of --report, if there is one. */
bool summary_save(const struct check_summary *summary, const json_t *document);

/* The exit status that the findings call for. */
int summary_status(const struct check_summary *summary);

/* Fails with that status, unless it is 0. */
bool summary_conclude(const struct check_summary *summary);
