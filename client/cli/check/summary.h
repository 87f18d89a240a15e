/* What a check has found over all of its launches, and how it ends. Findings of one kind and label,
 * in one kernel and on one line, count as one, which keeps the details of its first launch. */
#pragma once

#include <jansson.h>

#include "check/options.h"

/* Called for each finding that is new. */
typedef void tally_listener(const heddle_job_info *job, const heddle_finding *finding,
                            uint64_t launch);

struct tally {
  struct check_settings *settings;
  tally_listener *on_finding; /* may be NULL */
  json_t *findings;           /* by what makes them one, in the order found */
  json_t *allowances;         /* by kind and place: the comment, or null once it has been used */
  bool *used_suppressions;
  uint64_t launches;   /* checked to their end */
  uint64_t unfinished; /* launches that were not */
  uint64_t left_out;
  uint64_t shadow_bytes; /* the most that a launch took */
};

void tally_init(struct tally *tally, struct check_settings *settings, tally_listener *on_finding);
void tally_clear(struct tally *tally);

/* Takes what a job has found so far. */
void tally_preview(struct tally *tally, const heddle_job_info *job, uint64_t launch);

/* Takes the last that will be heard of a job. */
void tally_add(struct tally *tally, const heddle_job_info *job, uint64_t launch);

/* The members of a report: "findings" and the rest. */
json_t *tally_document(const struct tally *tally);

/* The report of a check of one job, which may be NULL. Unless the command has `succeeded` so far,
 * the current failure is its "error". A stopped job's report has an "error" too. */
json_t *tally_job_document(const struct tally *tally, const heddle_job_info *job, bool succeeded);

/* Fails if the checker says that it may have missed findings in the job. */
bool tally_require_complete(const heddle_job_info *job);

/* Tells stderr of what was unused, and sums up. */
void tally_summarise(const struct tally *tally);

/* Writes the file of --report, if there is one. */
bool tally_save(const struct tally *tally, const json_t *document);

/* The exit status that the findings call for. */
int tally_status(const struct tally *tally);

/* Fails with that status, unless it is 0. */
bool tally_conclude(const struct tally *tally);
