#include "job/job_record.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/base/alloc.h"
#include "state_file.h"
#include "support/document.h"
#include "support/failure.h"
#include "support/path.h"

/* Nothing says when the daemon forgets a job, so records go once they are this old. */
enum { RECORD_LIFE_SECONDS = 90 * 24 * 60 * 60 };

static char *record_path(const heddle_job_info *job) {
  AUTO_FREE char *name = xformat("jobs/%016" PRIx64 ".json", job->tag);
  return state_file_path(name);
}

/* A path need not be UTF-8, as a JSON string must, so it is stored as an array of its bytes. */
static json_t *pack_bytes(const char *text) {
  json_t *bytes = must(json_array());
  for (; *text; text++)
    json_array_append_new(bytes, json_integer((unsigned char)*text));
  return bytes;
}

/* The record owns the text. */
static const char *unpack_bytes(struct job_record *record, const char *prefix,
                                const json_t *bytes) {
  char *text = xalloc(strlen(prefix) + json_array_size(bytes) + 1, 1);
  char *end = stpcpy(text, prefix);
  for (size_t i = 0; i < json_array_size(bytes); i++)
    end[i] = (char)json_integer_value(json_array_get(bytes, i));
  record->texts = xgrow(record->texts, record->text_count, sizeof *record->texts);
  return record->texts[record->text_count++] = text;
}

/* ---- Leaving a job --------------------------------------------------------------------------- */

static json_t *pack_results(const struct results *results) {
  json_t *items = must(json_array());
  for (size_t i = 0; results && i < results->count; i++) {
    const struct result *result = &results->items[i];
    if (job_record_can_hold(result))
      json_array_append_new(
          items, must(json_pack("{so si so*}", "name", document_text(result->name), "format",
                                (int)result->format, "file",
                                result->printed ? NULL : pack_bytes(result->file.target))));
  }
  return items;
}

static json_t *pack_check(const struct check_settings *check) {
  json_t *suppressions = must(json_array());
  for (size_t i = 0; i < check->suppressions.count; i++) {
    const struct suppression_origin *origin = &check->suppressions.origins[i];
    json_array_append_new(
        suppressions, must(json_pack("{so sI so}", "file", pack_bytes(origin->path), "line",
                                     (json_int_t)origin->line, "text", pack_bytes(origin->text))));
  }
  return must(json_pack("{si si so so*}", "kinds", (int)check->options.kinds, "error_status",
                        check->error_status, "suppressions", suppressions, "report",
                        check->report.target ? pack_bytes(check->report.target) : NULL));
}

static void remove_old_records(const char *path) {
  AUTO_FREE char *name = path_directory(path);
  DIR *directory = opendir(name);
  if (!directory)
    return;
  struct stat status;
  for (const struct dirent *entry; (entry = readdir(directory));)
    if (fstatat(dirfd(directory), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        status.st_mtime < time(NULL) - RECORD_LIFE_SECONDS)
      unlinkat(dirfd(directory), entry->d_name, 0);
  closedir(directory);
}

static bool write_record(const char *path, const json_t *document) {
  AUTO(output_file_clear) struct output_file file = {0};
  if (!output_file_plan_document(&file, path, DOCUMENT_JSON) || !output_file_open(&file))
    return false;
  json_dumpf(document, file.stream, JSON_COMPACT);
  return output_file_close(&file) && output_file_commit(&file);
}

static bool add_record(const heddle_job_info *job, const json_t *document) {
  AUTO_FREE char *path = record_path(job);
  if (!path)
    return FAIL("neither XDG_STATE_HOME nor HOME is set");
  state_file_prepare(path);
  remove_old_records(path);
  return write_record(path, document);
}

/* A job is worth inspecting even if its options cannot be recorded. */
bool job_record_leave(struct session *session, uint64_t job, const struct results *results,
                      const struct check_settings *check) {
  AUTO_RESULT const heddle_job_info *info = NULL;
  if (!library_ok(heddle_job_get(session->connection, job, &info)))
    return false;
  AUTO_JSON json_t *document = must(json_pack("{so so*}", "results", pack_results(results), "check",
                                              check ? pack_check(check) : NULL));
  bool is_needed = check || json_array_size(json_object_get(document, "results"));
  if (is_needed && !add_record(info, document)) {
    note("the command that finishes job %" PRIu64 " will not know this one's options: %s\n"
         "point XDG_STATE_HOME at a directory that you can write",
         job, failure_message());
    failure_clear();
  }
  return library_ok(heddle_job_untether(session->connection, job));
}

/* ---- Finishing a job ------------------------------------------------------------------------- */

static bool refuse_record(const struct job_record *record, const char *cause) {
  return FAIL("cannot read the job's options in %s: %s\nremove that file to go on without them",
              record->path, cause);
}

static bool unpack_suppression(struct job_record *record, json_t *item) {
  json_t *file = NULL;
  json_t *text = NULL;
  json_int_t line = 0;
  if (json_unpack(item, "{so sI so}", "file", &file, "line", &line, "text", &text) != 0)
    return refuse_record(record, "it is damaged");
  return suppressions_add(&record->check.suppressions, unpack_bytes(record, "", file), (size_t)line,
                          unpack_bytes(record, "", text));
}

static bool unpack_check(struct job_record *record, json_t *check) {
  json_t *suppressions = NULL;
  json_t *report = NULL;
  int kinds = 0;
  if (json_unpack(check, "{si si so s?o}", "kinds", &kinds, "error_status",
                  &record->check.error_status, "suppressions", &suppressions, "report",
                  &report) != 0)
    return refuse_record(record, "it is damaged");
  record->check.options.kinds = (uint32_t)kinds;
  for (size_t i = 0; i < json_array_size(suppressions); i++)
    if (!unpack_suppression(record, json_array_get(suppressions, i)))
      return false;
  return !report ||
         output_file_plan_document(&record->check.report, unpack_bytes(record, "", report),
                                   DOCUMENT_JSON) ||
         FAILED_IN("the check's --report");
}

bool job_record_read(struct job_record *record, const heddle_job_info *job) {
  *record = (struct job_record){.path = job->tag ? record_path(job) : NULL};
  if (!record->path || access(record->path, F_OK) != 0)
    return true;
  json_error_t error;
  record->document = json_load_file(record->path, 0, &error);
  if (!record->document)
    return refuse_record(record, error.text);
  json_t *check = json_object_get(record->document, "check");
  record->is_check = check != NULL;
  return !check || unpack_check(record, check);
}

static bool has_file_for(const struct results *results, size_t count, const char *name) {
  for (size_t i = 0; i < count; i++)
    if (!results->items[i].printed && strcmp(results->items[i].name, name) == 0)
      return true;
  return false;
}

/* The prefix lets a file of any name through, and the recorded format then takes its place. */
static bool add_file(struct job_record *record, struct results *results, const char *name,
                     const json_t *file, enum data_format format) {
  if (!results_add_file(results, name, unpack_bytes(record, "bin:", file))) {
    failure_prefix("the job's --out %s", name);
    return FAILED_WITH_HINT("'heddle wait' with --out %s=FILE writes it elsewhere", name);
  }
  results->items[results->count - 1].format = format;
  return true;
}

bool job_record_add_results(struct job_record *record, struct results *results) {
  size_t own = results->count;
  const json_t *items = json_object_get(record->document, "results");
  for (size_t i = 0; i < json_array_size(items); i++) {
    const char *name = NULL;
    json_t *file = NULL;
    int format = 0;
    if (json_unpack(json_array_get(items, i), "{ss si s?o}", "name", &name, "format", &format,
                    "file", &file) != 0 ||
        (file && (format <= DATA_UNNAMED || format > DATA_PNG)))
      return refuse_record(record, "it is damaged");
    if (!file && !own)
      results_add_print(results, name);
    else if (file && !has_file_for(results, own, name) &&
             !add_file(record, results, name, file, (enum data_format)format))
      return false;
  }
  return true;
}

/* If this fails, the outputs are merely written again. */
void job_record_mark_written(struct job_record *record) {
  if (!record->document)
    return;
  if (!record->is_check) {
    unlink(record->path);
    return;
  }
  bool had_results = json_object_del(record->document, "results") == 0;
  json_object_del(json_object_get(record->document, "check"), "report");
  if (had_results)
    write_record(record->path, record->document);
}

void job_record_clear(struct job_record *record) {
  check_settings_clear(&record->check);
  for (size_t i = 0; i < record->text_count; i++)
    free(record->texts[i]);
  free(record->texts);
  json_decref(record->document);
  free(record->path);
}
