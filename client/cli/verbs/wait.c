#include "job/follow.h"
#include "job/report.h"
#include "support/alloc.h"

enum { OPTION_OUT = FIRST_VERB_OPTION, OPTION_PRINT };

static bool parse_results(const struct invocation *invocation, struct results *results) {
  for (size_t i = 0; i < invocation->option_count; i++) {
    const struct given_option *option = &invocation->options[i];
    if (option->id == OPTION_PRINT)
      results_add_print(results, option->value);
    else if (!results_add_out_option(results, option->value))
      return false;
  }
  return true;
}

static bool open_buffers(const struct session *session, uint64_t job, struct results *results) {
  for (size_t i = 0; i < results->count; i++) {
    struct result *result = &results->items[i];
    if (!library_ok(heddle_job_buffer(session->connection, job, result->name, &result->buffer)))
      return false;
  }
  return true;
}

/* A job that has failed may have no buffers left, and then its failure is the better message. */
static bool has_failed(const struct session *session, uint64_t job) {
  AUTO_RESULT const heddle_job_info *info = NULL;
  return heddle_job_get(session->connection, job, &info) == HEDDLE_OK &&
         info->status != HEDDLE_OK && info->status != HEDDLE_PENDING;
}

static bool run(const struct invocation *invocation) {
  AUTO(results_clear) struct results results = {.format = invocation->format};
  AUTO(session_close) struct session session = {0};
  struct followed_job job = {.session = &session};
  uint64_t id = 0;
  if (!job_id_parse(invocation->operands[0], &id) || !parse_results(invocation, &results) ||
      !session_open(&session, invocation, SESSION_KERNEL_OUTPUT) ||
      !session_add_queue(&session, NULL) ||
      !(open_buffers(&session, id, &results) || has_failed(&session, id)) ||
      !library_ok(heddle_job_watch(session.connection, id, &job.event)))
    return false;
  return follow_report(&job, follow_wait(&job), &results);
}

const struct verb wait_verb = {
    .name = "wait",
    .summary = "Wait for a job, and fetch its results",
    .usage = "JOB [--out NAME=FILE]... [--print NAME]...",
    .help =
        "  --out NAME=FILE  write a detached job's buffer as .npy, .csv, .tsv, .txt, .png or .bin\n"
        "  --print NAME     print it\n"
        "\nCtrl-C only stops the waiting.\n",
    .options = (const struct option[]){{"out", required_argument, NULL, OPTION_OUT},
                                       {"print", required_argument, NULL, OPTION_PRINT},
                                       {0}},
    .min_operands = 1,
    .max_operands = 1,
    .prints_table = true,
    .run = run,
};
