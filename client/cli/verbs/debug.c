/* The verbs debug and attach. They hold signals from start to end, so that however they are left,
 * the job is dealt with as they promise. */
#include <inttypes.h>
#include <signal.h>

#include "job/interrupt.h"
#include "job/job_record.h"
#include "job/launch.h"
#include "job/report.h"
#include "prompt/prompt.h"
#include "proto/base/alloc.h"
#include "support/failure.h"

static bool hold_signals(int *signals) {
  signal(SIGPIPE, SIG_IGN);
  return interrupt_hold(signals);
}

static void leave(struct prompt *prompt, bool keep) {
  const struct inspection *inspection = &prompt->inspection;
  uint64_t id = inspection->job;
  AUTO_RESULT const heddle_job_info *job = NULL;
  if (heddle_job_get(inspection->connection, id, &job) != HEDDLE_OK)
    return;
  if (!keep)
    launch_discard(inspection->session, id);
  if (job->status != HEDDLE_PENDING)
    return;
  if (keep)
    note("job %" PRIu64 " is left %s; 'heddle attach %" PRIu64 "' returns to it, and "
         "'heddle cancel %" PRIu64 "' ends it",
         id, job_state_name(job->state), id, id);
  else
    note("job %" PRIu64 " is cancelled%s", id,
         inspection->results && inspection->results->count ? ", and no outputs were written" : "");
}

static bool debug(const struct invocation *invocation) {
  AUTO(request_clear) struct request request = {0};
  AUTO(session_close) struct session session = {0};
  if (!request_parse(invocation, &request))
    return false;
  if (request.launch.detach || request.trace.path)
    return REFUSE("--detach and --trace are for 'heddle run'\n"
                  "at the prompt, 'detach' leaves the job in the daemon");
  request.launch.stop_at_entry = !request.launch.breakpoint_count;
  heddle_kernel *kernel = NULL;
  int signals = -1;
  if (!session_open(&session, invocation, SESSION_KERNEL_OUTPUT) ||
      !launch_prepare(&request, &session, &kernel) || !hold_signals(&signals))
    return false;

  AUTO(prompt_clear)
  struct prompt prompt = {inspection_of(&session, 0), .format = invocation->format};
  prompt.inspection.results = &request.results;
  bool succeeded = launch_for_inspection(&request, &session, kernel, &prompt.inspection.job) &&
                   prompt_converse(&prompt, invocation, "wait", signals);
  bool detaches = prompt.leaving == DETACHING;
  bool stays = detaches &&
               job_record_leave(&session, prompt.inspection.job, prompt.inspection.results, NULL);
  leave(&prompt, stays);
  interrupt_release(signals);
  return succeeded && stays == detaches;
}

static bool attach(const struct invocation *invocation) {
  AUTO(session_close) struct session session = {0};
  AUTO_RESULT const heddle_job_info *job = NULL;
  uint64_t id = 0;
  if (!job_id_parse(invocation->operands[0], &id) ||
      !session_open(&session, invocation, SESSION_KERNEL_OUTPUT) ||
      !library_ok(heddle_job_get(session.connection, id, &job)))
    return false;
  if (job->status != HEDDLE_PENDING)
    return REFUSE("job %" PRIu64 " has ended (%s), so there is nothing to attach to", id,
                  job_state_name(job->state));
  int signals = -1;
  if (!hold_signals(&signals))
    return false;

  AUTO(prompt_clear)
  struct prompt prompt = {inspection_of(&session, id), .format = invocation->format};
  bool succeeded = prompt_converse(&prompt, invocation, "pause", signals);
  leave(&prompt, prompt.leaving != CANCELLING);
  interrupt_release(signals);
  return succeeded;
}

#define SCRIPT_HELP                                                                                \
  "  -x COMMAND  run this first; may be repeated. Without a terminal, it ends after these,\n"      \
  "              or if there are none, after the commands on stdin.\n"                             \
  "\nAt the prompt, the verbs that inspect a job go without JOB; 'help' lists them.\n"

const struct verb debug_verb = {
    .name = "debug",
    .summary = "Run a kernel under a prompt",
    .usage = "FILE KERNEL --global X[,Y[,Z]] [-x COMMAND]... [OPTION]... NAME=VALUE...",
    .help = "It takes the options and values of 'heddle run', and stops at the first statement\n"
            "unless --break is given. Leaving cancels the job, except by 'detach'.\n\n" SCRIPT_HELP,
    .short_options = REQUEST_SHORT_OPTIONS "x:",
    .options = request_options,
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .prints_table = true,
    .run = debug,
};

const struct verb attach_verb = {
    .name = "attach",
    .summary = "Pause a job, and inspect it at a prompt",
    .usage = "JOB [-x COMMAND]...",
    .help = "An ordinary job switches its remaining groups to the resumable build. Leaving keeps\n"
            "the job as it is.\n\n" SCRIPT_HELP,
    .short_options = "x:",
    .min_operands = 1,
    .max_operands = 1,
    .prints_table = true,
    .run = attach,
};
