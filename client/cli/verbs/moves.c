/* The verbs that return when a job next stops or ends: wait, pause, and those that move threads. */
#include <inttypes.h>

#include "inspect/inspection.h"
#include "job/follow.h"
#include "job/interrupt.h"
#include "job/job_record.h"
#include "job/stop.h"
#include "proto/base/alloc.h"
#include "support/failure.h"

enum { OPTION_OUT = FIRST_FREE_OPTION, OPTION_PRINT };

/* HEDDLE_PENDING unless the job is known to have ended. */
static heddle_status status_of(const struct inspection *inspection) {
  AUTO_RESULT const heddle_job_info *info = NULL;
  heddle_job_get(inspection->connection, inspection->job, &info);
  return info ? info->status : HEDDLE_PENDING;
}

/* A job that has failed may have no buffers left, and then its failure is the better message. */
static bool has_failed(const struct inspection *inspection) {
  heddle_status status = status_of(inspection);
  return status != HEDDLE_OK && status != HEDDLE_PENDING;
}

/* Opens the buffers of the results that have none yet. */
static bool open_buffers(const struct inspection *inspection, struct results *results) {
  for (size_t i = 0; i < results->count; i++) {
    struct result *result = &results->items[i];
    if (!result->buffer && !library_ok(heddle_job_buffer(inspection->connection, inspection->job,
                                                         result->name, &result->buffer)))
      return has_failed(inspection);
  }
  return results_check(results) &&
         (inspection->session->queue || session_add_queue(inspection->session, NULL));
}

static bool plan_results(const struct inspection *inspection, const struct invocation *invocation,
                         struct results *results) {
  for (size_t i = 0; i < invocation->option_count; i++) {
    const struct given_option *option = &invocation->options[i];
    if (option->id == OPTION_PRINT)
      results_add_print(results, option->value);
    else if (option->id == OPTION_OUT && !results_add_out_option(results, option->value))
      return false;
  }
  return open_buffers(inspection, results);
}

static bool find_first(const struct inspection *inspection, const heddle_selection *selection,
                       uint64_t *thread) {
  heddle_query query =
      HEDDLE_OPTIONS(heddle_query, .selection = selection, .select = "$thread", .page.count = 1);
  AUTO_RESULT const heddle_table *table = NULL;
  if (!library_ok(heddle_threads_query(inspection->connection, inspection->job, &query, &table)))
    return false;
  if (table->row_count)
    *thread = table->rows[0][0]->unsigned_integer;
  else
    note("no thread is among those chosen");
  return true;
}

/* A stop takes the focus, except that a thread which the user chose keeps it while all threads
 * step. `*focus` stays NULL for the stop's own thread. */
static bool move_focus(struct inspection *inspection, const struct invocation *invocation,
                       const heddle_selection *selection, const heddle_thread_info **focus) {
  AUTO_RESULT const heddle_job_info *info = NULL;
  if (!library_ok(heddle_event_job(inspection->session->job_watch, &info)))
    return false;
  if (!info->stop)
    return true;
  bool selective = selection->where || selection->range_count;
  bool stays = info->stop->reason == HEDDLE_STOP_STEP && !selective;
  uint64_t thread = stays ? inspection->thread : HEDDLE_STOP_THREAD;
  if (selective && invocation->verb == &pause_verb && !find_first(inspection, selection, &thread))
    return false;
  if (thread != HEDDLE_STOP_THREAD &&
      !library_ok(heddle_thread_get(inspection->connection, inspection->job, thread, focus)))
    return false;
  inspection_focus_on(inspection, *focus && (*focus)->frame_count ? thread : HEDDLE_STOP_THREAD, 0);
  return true;
}

static bool has_come(const struct inspection *inspection) {
  return heddle_event_poll(inspection->session->job_watch) != HEDDLE_PENDING;
}

/* A job that stops or ends by itself meanwhile needs no pause. */
static bool ask_to_pause(const struct inspection *inspection) {
  return session_watch_job(inspection->session, inspection->job) &&
         (library_ok(heddle_job_pause(inspection->connection, inspection->job)) ||
          has_come(inspection));
}

static bool ask_to_move(const struct inspection *inspection, const struct invocation *invocation,
                        const heddle_selection *selection) {
  static const struct verb *const verbs[] = {[HEDDLE_CONTINUE] = &continue_verb,
                                             [HEDDLE_STEP] = &step_verb,
                                             [HEDDLE_NEXT] = &next_verb,
                                             [HEDDLE_FINISH] = &finish_verb};
  heddle_move move = HEDDLE_CONTINUE;
  while (move < HEDDLE_FINISH && verbs[move] != invocation->verb)
    move++;
  AUTO_FREE char *place = operand_text(invocation);
  AUTO_RESULT const heddle_outcome *outcome = NULL;
  heddle_connection *connection = inspection->connection;
  if (!library_ok(
          place ? heddle_threads_until(connection, inspection->job, place, selection, &outcome)
                : heddle_threads_move(connection, inspection->job, move, selection, &outcome)))
    return false;
  inspection_note(outcome->note);
  return true;
}

/* A watch for a stop hears only new output, but a job that has ended gives all of it to a shell. */
static bool start_waiting(const struct inspection *inspection) {
  if (inspection->at_prompt || status_of(inspection) == HEDDLE_PENDING)
    return session_watch_job(inspection->session, inspection->job);
  return library_ok(
      heddle_job_watch(inspection->connection, inspection->job, &inspection->session->job_watch));
}

static bool set_off(const struct inspection *inspection, const struct invocation *invocation,
                    const heddle_selection *selection) {
  struct session *session = inspection->session;
  if (invocation->verb == &wait_verb)
    return start_waiting(inspection);
  if (!session_skip_note(session, inspection->job))
    return false;
  if (invocation->verb == &pause_verb)
    return ask_to_pause(inspection);
  return ask_to_move(inspection, invocation, selection) &&
         session_watch_job(session, inspection->job);
}

/* Tells the daemon which buffers have arrived, so that it need not keep them for long. If that
 * fails, they merely stay. */
static void collect(const struct inspection *inspection, const struct results *results) {
  AUTO_FREE const char **names = xalloc(results->count, sizeof *names);
  for (size_t i = 0; i < results->count; i++)
    names[i] = results->items[i].name;
  heddle_job_collect(inspection->connection, inspection->job, names, results->count);
}

/* Takes up what the command that launched the job left to be done. */
static bool take_over(const struct inspection *inspection, struct job_record *record, bool waited,
                      struct results *own) {
  AUTO_RESULT const heddle_job_info *info = NULL;
  if (heddle_event_job(inspection->session->job_watch, &info) != HEDDLE_OK ||
      info->state < HEDDLE_JOB_STOPPED)
    return true;
  if (!job_record_read(record, info))
    return false;
  return !waited || info->state != HEDDLE_JOB_DONE ||
         (job_record_add_results(record, own) && open_buffers(inspection, own));
}

/* The results that `debug` was given stand in for a command that names none. */
static bool report(struct inspection *inspection, const struct invocation *invocation,
                   struct followed_job *job, bool waited, struct results *own) {
  AUTO(job_record_clear) struct job_record record = {0};
  AUTO(summary_clear) struct check_summary summary = {0};
  if (!take_over(inspection, &record, waited, own))
    return false;
  if (record.is_check) {
    summary_init(&summary, &record.check, NULL);
    job->summary = &summary;
  }
  struct results *results = inspection->results && !own->count ? inspection->results : own;
  results->format = invocation->format;
  bool succeeded = follow_report(job, waited, results);
  job->summary = NULL;
  bool delivered =
      succeeded && job->state == HEDDLE_JOB_DONE && fflush(stdout) == 0 && !ferror(stdout);
  if (delivered)
    collect(inspection, results);
  if (delivered || job->state > HEDDLE_JOB_DONE)
    job_record_mark_written(&record);
  inspection->ended = job->state >= HEDDLE_JOB_DONE;
  if (inspection->ended && results == inspection->results)
    inspection->results = NULL;
  if (job->state == HEDDLE_JOB_STOPPED)
    stop_explain_results(job->id, own, false);
  bool is_news = invocation->verb != &wait_verb || inspection->at_prompt;
  if (job->state == HEDDLE_JOB_DONE && is_news && invocation->format != OUTPUT_JSON) {
    fflush(stdout);
    note("job %" PRIu64 " is done", job->id);
  }
  if (!succeeded || !job->has_findings)
    return succeeded;
  if (record.is_check)
    return summary_conclude(&summary);
  failure_set_reported(STATUS_FAILED);
  return false;
}

static bool inspect(struct inspection *inspection, const struct invocation *invocation) {
  AUTO(results_clear) struct results results = {.format = invocation->format};
  AUTO(selection_clear) heddle_selection selection = {0};
  int signals = -1;
  if (!selection_parse(invocation, &selection) || !plan_results(inspection, invocation, &results) ||
      !interrupt_hold(&signals))
    return false;
  bool only_watches = invocation->verb == &wait_verb && !inspection->at_prompt;
  /* A move may wait for a build. The prompt outlasts that, to pause the job afterwards. */
  if (!inspection->at_prompt)
    interrupt_lose_patience_later();
  bool under_way = set_off(inspection, invocation, &selection);
  interrupt_regain_patience();
  struct followed_job job = {inspection->session, inspection->session->job_watch,
                             .on_interrupt = only_watches ? INTERRUPT_LEAVES : INTERRUPT_PAUSES};
  bool waited = under_way && follow_wait(&job);
  interrupt_release(signals);

  AUTO_RESULT const heddle_thread_info *focus = NULL;
  if (!under_way || (waited && !move_focus(inspection, invocation, &selection, &focus)))
    return false;
  job.focus = focus;
  return report(inspection, invocation, &job, waited, &results);
}

/* `wait` has only the options after the selection's two. */
static const struct option options[] = {SELECTION_OPTIONS,
                                        {"out", required_argument, NULL, OPTION_OUT},
                                        {"print", required_argument, NULL, OPTION_PRINT},
                                        {0}};

#define RESULTS_HELP                                                                               \
  "  --out NAME=FILE  once a detached job is done, write its buffer as with 'heddle run'\n"        \
  "  --print NAME     print it\n"

const struct verb wait_verb = {
    .name = "wait",
    .summary = "Wait until a job stops or ends, and fetch its results",
    .usage = "JOB [--out NAME=FILE]... [--print NAME]...",
    .help = RESULTS_HELP "\nCtrl-C only stops the waiting.\n",
    .options = &options[2],
    .min_operands = 1,
    .max_operands = 1,
    .prints_table = true,
    .run = inspection_run,
    .inspect = inspect,
};

const struct verb pause_verb = {
    .name = "pause",
    .summary = "Stop a running job wherever its threads are",
    .usage = "JOB [--where EXPR] [OPTION]...",
    .help = "An ordinary job switches its remaining groups to the resumable build. All threads\n"
            "stop, and the first of those chosen is shown.\n\n" SELECTION_HELP RESULTS_HELP,
    .options = options,
    .min_operands = 1,
    .max_operands = 1,
    .prints_table = true,
    .run = inspection_run,
    .inspect = inspect,
};

#define MOVING_VERB(word, operands, count, text)                                                   \
  {                                                                                                \
    .name = (word), .summary = (text), .usage = operands " [--where EXPR] [OPTION]...",            \
    .help =                                                                                        \
        "It returns when the job next stops or ends. Ctrl-C pauses the job.\n\n" SELECTION_HELP    \
            RESULTS_HELP,                                                                          \
    .options = options, .min_operands = (count), .max_operands = (count), .prints_table = true,    \
    .run = inspection_run, .inspect = inspect                                                      \
  }

const struct verb continue_verb =
    MOVING_VERB("continue", "JOB", 1, "Run threads until the job next stops or ends");
const struct verb step_verb =
    MOVING_VERB("step", "JOB", 1, "Run threads to their next statement, into calls");
const struct verb next_verb =
    MOVING_VERB("next", "JOB", 1, "Run threads to their next statement, over calls");
const struct verb finish_verb =
    MOVING_VERB("finish", "JOB", 1, "Run threads until they leave their function");
const struct verb until_verb =
    MOVING_VERB("until", "JOB [FILE:]LINE", 2, "Run threads until they reach a line");
