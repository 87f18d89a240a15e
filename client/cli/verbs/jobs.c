/* The verb jobs, which lists jobs once, or with --watch again whenever the list changes. */
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "command_line.h"
#include "job/report.h"
#include "job/stop.h"
#include "proto/base/alloc.h"
#include "session.h"
#include "support/document.h"
#include "support/failure.h"

#define CLEAR_SCREEN "\033[H\033[J"

enum { OPTION_WATCH = FIRST_VERB_OPTION, OPTION_ALL };
enum { WATCH_INTERVAL_MS = 500, LINES_AROUND_ROWS = 2 };

static const struct table_column columns[] = {
    {"job", "JOB", COLUMN_PLAIN},
    {"user", "USER", COLUMN_PLAIN},
    {"state", "STATE", COLUMN_PLAIN},
    {"kernel", "KERNEL", COLUMN_PLAIN},
    {"global", "GLOBAL", COLUMN_SIZES},
    {"local", NULL, COLUMN_SIZES},
    {"groups", "GROUPS", COLUMN_PLAIN},
    {"groups_done", "DONE", COLUMN_PLAIN},
    {"seconds", "TIME", COLUMN_SECONDS},
    {"remaining_seconds", "LEFT", COLUMN_SECONDS},
    {"memory_bytes", "MEMORY", COLUMN_BYTES},
    {"devices", "DEVICES", COLUMN_PLAIN},
    {"priority", NULL, COLUMN_PLAIN},
    {"detached", NULL, COLUMN_PLAIN},
    {"file", "FILE", COLUMN_PLAIN},
    {"cause", "CAUSE", COLUMN_PLAIN},
    {"waiting_for", "WAITING FOR", COLUMN_PLAIN},
    {"error", NULL, COLUMN_PLAIN},
    {"stopped_at", "STOPPED AT", COLUMN_PLAIN},
    {0},
};

static json_t *row_of(const heddle_job_info *job) {
  json_t *row = job_document(job);
  /* A countdown would make --watch print the list again at every look. */
  json_object_del(row, "results_seconds");
  json_object_set_new(row, "user", document_text(job->user));
  json_object_set_new(row, "memory_bytes", document_count(job->memory_bytes));
  if (job->stop) {
    AUTO_FREE char *place = stop_place(job->stop->file, job->stop->line);
    json_object_set_new(row, "stopped_at", document_text(place));
  }
  return row;
}

/* NULL after a failure. */
static json_t *query(heddle_connection *connection, bool all) {
  AUTO_RESULT const heddle_job_list *list = NULL;
  if (!library_ok((all ? heddle_job_query_all : heddle_job_query)(connection, &list)))
    return NULL;
  if (list->left_out)
    note("the newest %llu jobs are not listed", (unsigned long long)list->left_out);
  json_t *rows = must(json_array());
  for (size_t i = 0; i < list->count; i++)
    json_array_append_new(rows, row_of(list->items[i]));
  return must(json_pack("{so}", "jobs", rows));
}

static bool has_ended(const json_t *job) {
  const char *state = json_string_value(json_object_get(job, "state"));
  return json_object_get(job, "cause") || strcmp(state, job_state_name(HEDDLE_JOB_DONE)) == 0;
}

/* Drops the oldest of the jobs that have ended, until the rest fit. */
static void fit_screen(json_t *rows) {
  struct winsize size = {0};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_row == 0)
    return;
  for (size_t i = 0;
       i < json_array_size(rows) && json_array_size(rows) + LINES_AROUND_ROWS > size.ws_row;) {
    if (has_ended(json_array_get(rows, i)))
      json_array_remove(rows, i);
    else
      i++;
  }
}

static bool watch(heddle_connection *connection, enum output_format format, bool all) {
  bool redraws = format == OUTPUT_TEXT && isatty(STDOUT_FILENO);
  AUTO_JSON json_t *shown = NULL;
  for (;; poll(NULL, 0, WATCH_INTERVAL_MS)) {
    AUTO_JSON json_t *document = query(connection, all);
    if (!document)
      return false;
    if (redraws)
      fit_screen(json_object_get(document, "jobs"));
    if (json_equal(document, shown))
      continue;
    if (redraws)
      fputs(CLEAR_SCREEN, stdout);
    table_print(format, columns, document, "jobs");
    if (fflush(stdout) != 0)
      return true; /* main() reports the stream's error */
    json_decref(shown);
    shown = json_incref(document);
  }
}

static bool run(const struct invocation *invocation) {
  AUTO(session_close) struct session session = {0};
  if (!session_open(&session, invocation, 0))
    return false;
  bool all = invocation_has(invocation, OPTION_ALL);
  if (invocation_has(invocation, OPTION_WATCH))
    return watch(session.connection, invocation->format, all);
  AUTO_JSON json_t *document = query(session.connection, all);
  if (document)
    table_print(invocation->format, columns, document, "jobs");
  return document != NULL;
}

const struct verb jobs_verb = {
    .name = "jobs",
    .summary = "List your unfinished and recent jobs",
    .usage = "[--all] [--watch]",
    .help = "  --all    list every user's, if you are an administrator\n"
            "  --watch  show the list again whenever it changes, until Ctrl-C\n",
    .options = (const struct option[]){{"watch", no_argument, NULL, OPTION_WATCH},
                                       {"all", no_argument, NULL, OPTION_ALL},
                                       {0}},
    .prints_table = true,
    .run = run,
};
