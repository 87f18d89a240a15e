/* The verb cancel, which ends a job by its id and waits until it has ended. */
#include <inttypes.h>

#include "job/report.h"
#include "proto/base/alloc.h"
#include "session.h"
#include "support/document.h"
#include "support/failure.h"

/* An administrator may cancel another's job, but not watch it: `*job` is then left NULL. */
static bool cancel_and_wait(heddle_connection *connection, uint64_t id,
                            const heddle_job_info **job) {
  heddle_event *event = NULL;
  heddle_status watched = heddle_job_watch(connection, id, &event);
  if ((watched != HEDDLE_NOT_FOUND && !library_ok(watched)) ||
      !library_ok(heddle_job_cancel(connection, id)))
    return false;
  if (!event)
    return true;
  heddle_event_wait(event, HEDDLE_FOREVER); /* its outcome is in the description */
  return library_ok(heddle_event_job(event, job));
}

static bool run(const struct invocation *invocation) {
  AUTO(session_close) struct session session = {0};
  AUTO_RESULT const heddle_job_info *job = NULL;
  uint64_t id = 0;
  if (!job_id_parse(invocation->operands[0], &id) || !session_open(&session, invocation, 0) ||
      !cancel_and_wait(session.connection, id, &job))
    return false;
  AUTO_JSON json_t *document =
      job ? job_document(job) : must(json_pack("{so}", "job", document_count(id)));
  if (invocation->format == OUTPUT_JSON)
    document_print(document);
  else if (job && job->state != HEDDLE_JOB_CANCELLED)
    note("job %" PRIu64 " had already ended (%s)%s", id, job_state_name(job->state),
         job->detached ? "; its results are released" : "");
  return true;
}

const struct verb cancel_verb = {
    .name = "cancel",
    .summary = "End a job, and release its buffers",
    .usage = "JOB",
    .help = "It returns once the job has ended. An administrator can also end another's job,\n"
            "and does not wait for that.\n",
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
