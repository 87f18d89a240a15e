/* A job record passes a stopped job from the command that launched it to the commands that finish
 * it.
 *
 * `run --break`, `check` and `debug` can return before their job ends. What they were asked to do
 * at its end (--out, --print, and a check's --report, --error-exitcode and --suppress) goes into a
 * record, which `continue`, `wait` and the rest then carry out. The record is a file in the user's
 * state directory, named by the job's random tag. It is not kept in the daemon, because a daemon
 * must never get to choose which files its clients write. */
#pragma once

#include "check/options.h"
#include "job/results.h"

/* A pipe or a device belongs to the command that named it, so it cannot be recorded. */
static inline bool job_record_can_hold(const struct result *result) {
  return result->printed || result->file.target;
}

/* Writes the record, and lets the job outlive this command. `results` and `check` may be NULL. */
bool job_record_leave(struct session *session, uint64_t job, const struct results *results,
                      const struct check_settings *check);

struct job_record {
  char *path;
  json_t *document; /* NULL if the job has none */
  bool is_check;
  struct check_settings check;
  char **texts; /* that `check` and the added results point into */
  size_t text_count;
};

/* Finding no record is no failure. Clear `*record` even if this fails. */
bool job_record_read(struct job_record *record, const heddle_job_info *job);

/* Adds the recorded outputs, except where `results` has its own. They have no buffers yet. */
bool job_record_add_results(struct job_record *record, struct results *results);

/* Takes the outputs out of the record once they are written, so that a later `wait` does not put
 * them over newer files. The exit status stays. */
void job_record_mark_written(struct job_record *record);

void job_record_clear(struct job_record *record);
