/* Follows a job to its next stop or its end, and reports on it. Every verb that waits for a job
 * ends here, so they all show progress, react to Ctrl-C, describe a stop and deliver results in one
 * way. */
#pragma once

#include "check/summary.h"
#include "job/results.h"
#include "session.h"

enum { CANCEL_PATIENCE_SECONDS = 10 };

enum on_interrupt {
  INTERRUPT_LEAVES,
  INTERRUPT_CANCELS,
  INTERRUPT_PAUSES /* Ctrl-C, the first time; otherwise it leaves */
};

struct followed_job {
  struct session *session;
  heddle_event *event;
  enum on_interrupt on_interrupt;
  bool split_was_asked;
  const heddle_thread_info *focus; /* a stop shows this thread's place; may be NULL */
  struct check_summary *summary;   /* of the `heddle check` that left the job; may be NULL */

  /* From follow_report(). */
  uint64_t id;
  heddle_job_state state;
  bool has_findings; /* it was checked, and has ended with some */
};

/* Waits, with a progress bar on a terminal. Fails unless the job stops or succeeds. */
bool follow_wait(const struct followed_job *job);

/* Describes the job, and delivers the results if it is done. Fails unless the wait `succeeded`,
 * with that failure. */
bool follow_report(struct followed_job *job, bool succeeded, struct results *results);
