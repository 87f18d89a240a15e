#include "tune/ranking.h"

#include <string.h>

#include "job/progress.h"
#include "job/tuning_result.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"
#include "support/document.h"
#include "support/escape.h"
#include "support/failure.h"
#include "support/quantity.h"

static const char *outcome_name(heddle_trial_outcome outcome) {
  static const char *const names[] = {[HEDDLE_TRIAL_MEASURED] = "measured",
                                      [HEDDLE_TRIAL_DROPPED] = "dropped",
                                      [HEDDLE_TRIAL_DIFFERS] = "differs",
                                      [HEDDLE_TRIAL_TIMED_OUT] = "timed-out",
                                      [HEDDLE_TRIAL_FAILED] = "failed",
                                      [HEDDLE_TRIAL_REFUSED] = "refused",
                                      [HEDDLE_TRIAL_BUILD_FAILED] = "build-failed",
                                      [HEDDLE_TRIAL_SKIPPED] = "skipped"};
  return outcome < COUNT(names) ? names[outcome] : "unknown";
}

/* A size that was refused may have more axes than the grid. */
static size_t axes_of(const heddle_trial *trial, uint32_t dimensions) {
  size_t axes = 3;
  while (axes > dimensions && trial->local[axes - 1] == 1)
    axes--;
  return trial->local[0] ? axes : 0;
}

/* The one line that says most: a build log's first error. To be freed. */
static char *short_reason(const heddle_trial *trial) {
  const char *line = strstr(trial->reason, "error");
  if (trial->outcome != HEDDLE_TRIAL_BUILD_FAILED || !line)
    line = trial->reason;
  while (line > trial->reason && line[-1] != '\n')
    line--;
  return xstrndup(line, strcspn(line, "\n"));
}

/* ---- Progress -------------------------------------------------------------------------------- */

/* "matmul TILE=8 8x8", and its time if it is wanted and there is one. To be freed. */
static char *describe(const heddle_trial *trial, uint32_t dimensions, bool timed) {
  char *text = xstrdup(trial->kernel);
  AUTO_FREE char *local = count_list_format(trial->local, axes_of(trial, dimensions), "x");
  AUTO_FREE char *time = seconds_format(seconds_from(trial->median_ns));
  for (size_t i = 0; i < trial->macro_count; i++)
    text_join(&text, " ", trial->macros[i]);
  if (*local)
    text_join(&text, " ", local);
  if (timed)
    text_join(&text, ": ", trial->median_ns ? time : outcome_name(trial->outcome));
  return text;
}

void ranking_show_progress(const heddle_tune_progress *progress, uint32_t dimensions) {
  static uint32_t round;
  const heddle_trial *trial = progress->judged ? progress->judged : progress->current;
  AUTO_FREE char *now = describe(trial, dimensions, progress->judged);
  if (progress_is_wanted()) {
    AUTO_FREE char *best = progress->best ? describe(progress->best, dimensions, true) : NULL;
    AUTO_FREE char *line =
        progress->round
            ? xformat("the leaders' round %u: %s", progress->round, now)
            : xformat("%zu tried; best %s; now %s", progress->tried, best ? best : "none", now);
    progress_draw_line(line);
  } else if (progress->judged) {
    text_write_line(stderr, "trial %zu: %s", progress->tried, now);
  } else if (progress->round && !round) {
    text_write_line(stderr, "measuring the leaders side by side");
  }
  round = progress->round;
}

/* ---- The result ------------------------------------------------------------------------------ */

static const struct table_column columns[] = {
    {"rank", "RANK", COLUMN_PLAIN},     {"kernel", "KERNEL", COLUMN_PLAIN},
    {"file", NULL, COLUMN_PLAIN},       {"macros", "MACROS", COLUMN_PLAIN},
    {"local", "LOCAL", COLUMN_SIZES},   {"seconds", "TIME", COLUMN_SECONDS},
    {"ratio", "RATIO", COLUMN_PLAIN},   {"runs", "RUNS", COLUMN_PLAIN},
    {"reference", NULL, COLUMN_PLAIN},  {"outcome", "OUTCOME", COLUMN_PLAIN},
    {"reason", "REASON", COLUMN_PLAIN}, {0},
};

static json_t *trial_document(const heddle_tuning *tuning, size_t index, uint32_t dimensions) {
  const heddle_trial *trial = tuning->items[index];
  bool timed = trial->median_ns && tuning->winner;
  json_t *row = must(json_object());
  json_object_set_new(row, "rank", timed ? document_count(index + 1) : json_null());
  json_object_set_new(row, "kernel", document_text(trial->kernel));
  json_object_set_new(row, "file", document_text(trial->path));
  json_object_set_new(row, "macros", document_texts(trial->macros, trial->macro_count));
  json_object_set_new(row, "local", document_counts(trial->local, axes_of(trial, dimensions)));
  json_object_set_new(row, "seconds", timed ? document_seconds(trial->median_ns) : json_null());
  json_object_set_new(row, "ratio",
                      timed
                          ? json_real((double)trial->median_ns / (double)tuning->winner->median_ns)
                          : json_null());
  json_object_set_new(row, "runs", document_count(trial->runs));
  json_object_set_new(row, "reference", json_boolean(trial->reference));
  json_object_set_new(
      row, "outcome",
      document_text(trial == tuning->winner ? "winner" : outcome_name(trial->outcome)));
  json_object_set_new(row, "reason", document_text(trial->reason));
  return row;
}

static void shorten_for_people(json_t *row, const heddle_trial *trial) {
  AUTO_FREE char *reason = short_reason(trial);
  AUTO_FREE char *marked = xformat("%s%s%s", reason, *reason && trial->reference ? " " : "",
                                   trial->reference ? "(the reference)" : "");
  json_object_set_new(row, "reason", document_text(marked));
  const json_t *ratio = json_object_get(row, "ratio");
  if (json_is_real(ratio))
    json_object_set_new(row, "ratio", json_sprintf("%.2f", json_real_value(ratio)));
  if (!trial->runs)
    json_object_del(row, "runs");
}

void ranking_print(const heddle_tuning *tuning, uint32_t dimensions, enum output_format format) {
  json_t *rows = must(json_array());
  bool has_macros = false;
  for (size_t i = 0; i < tuning->count; i++) {
    json_t *row = trial_document(tuning, i, dimensions);
    if (format == OUTPUT_TEXT)
      shorten_for_people(row, tuning->items[i]);
    json_array_append_new(rows, row);
    has_macros |= tuning->items[i]->macro_count > 0;
  }
  AUTO_JSON json_t *document = must(json_object());
  json_object_set(document, "winner", tuning->winner ? json_array_get(rows, 0) : json_null());
  json_object_set_new(document, "device", document_count(tuning->device));
  json_object_set_new(document, "stored", json_boolean(tuning->stored_id));
  json_object_set_new(document, "id", document_text(tuning->stored_id));
  if (*tuning->note)
    json_object_set_new(document, "note", document_text(tuning->note));
  json_object_set_new(document, "candidates", rows);

  struct table_column shown[COUNT(columns)];
  memcpy(shown, columns, sizeof shown);
  for (struct table_column *column = shown; column->key && !has_macros; column++)
    if (strcmp(column->key, "macros") == 0)
      column->heading = NULL;
  table_print(format, shown, document, "candidates");
}
