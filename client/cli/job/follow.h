/* Follows a job to its end and reports on it, for `run` and `wait`. */
#pragma once

#include "job/results.h"
#include "session.h"

struct followed_job {
  struct session *session;
  heddle_event *event;
  bool cancel_on_interrupt;
  bool split_was_asked;
};

/* Waits, with a progress bar on a terminal. Fails unless the job succeeds. */
bool follow_wait(const struct followed_job *job);

/* Delivers the results if the job `succeeded`, and describes it either way. Fails if it had not
 * succeeded, with that failure. */
bool follow_report(const struct followed_job *job, bool succeeded, struct results *results);
