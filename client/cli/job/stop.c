#include "job/stop.h"

#include <inttypes.h>

#include "inspect/source_lines.h"
#include "job/job_record.h"
#include "proto/base/alloc.h"
#include "support/document.h"
#include "support/escape.h"
#include "support/failure.h"

enum { CONTEXT_LINES = 2 };

static const char *reason_name(heddle_stop_reason reason) {
  static const char *const names[] = {[HEDDLE_STOP_BREAKPOINT] = "breakpoint",
                                      [HEDDLE_STOP_FAULT] = "fault",
                                      [HEDDLE_STOP_STEP] = "step",
                                      [HEDDLE_STOP_PAUSE] = "pause",
                                      [HEDDLE_STOP_TIMEOUT] = "timeout",
                                      [HEDDLE_STOP_HELD] = "held",
                                      [HEDDLE_STOP_ENTRY] = "entry"};
  return reason < COUNT(names) && names[reason] ? names[reason] : "unknown";
}

json_t *stop_document(const heddle_stop *stop) {
  json_t *document = must(json_object());
  json_object_set_new(document, "reason", document_text(reason_name(stop->reason)));
  json_object_set_new(document, "file", document_text(stop->file));
  json_object_set_new(document, "line", document_count(stop->line));
  json_object_set_new(document, "function", document_text(stop->function));
  json_object_set_new(document, "thread", document_count(stop->thread));
  json_object_set_new(document, "threads", document_count(stop->threads));
  json_object_set_new(document, "message", document_text(stop->message));
  json_object_set_new(document, "serial", document_count(stop->serial));
  return document;
}

char *stop_place(const char *file, uint32_t line) {
  return line ? xformat("%s:%" PRIu32, file, line) : xstrdup("");
}

void stop_write_context(FILE *stream, heddle_connection *connection, uint64_t job, const char *file,
                        uint32_t line) {
  AUTO_RESULT const heddle_source *source = NULL;
  if (line && heddle_job_source(connection, job, file, &source) == HEDDLE_OK)
    source_write(stream, source, line_range_around(line, CONTEXT_LINES), line);
}

void stop_write(FILE *stream, heddle_connection *connection, const heddle_job_info *job,
                const heddle_thread_info *focus) {
  const heddle_stop *stop = job->stop;
  bool focused = focus && focus->frame_count;
  heddle_frame shown =
      focused ? *focus->frames[0] : (heddle_frame){stop->function, stop->file, stop->line};
  text_write_line(stream, "job %" PRIu64 " stopped: %s", job->id,
                  *stop->message ? stop->message : reason_name(stop->reason));
  if (shown.line)
    text_write_line(stream, "thread %" PRIu64 " is in %s at %s:%" PRIu32,
                    focused ? focus->id : stop->thread, shown.function, shown.file, shown.line);
  stop_write_context(stream, connection, job->id, shown.file, shown.line);
  fflush(stream);
}

void stop_explain_results(uint64_t job, const struct results *results, bool recorded) {
  for (size_t i = 0; i < results->count; i++)
    recorded &= job_record_can_hold(&results->items[i]);
  if (results->count)
    note("the job has not ended, so there are no results yet\n"
         "%s 'heddle continue %" PRIu64 "' or 'heddle wait %" PRIu64 "'",
         recorded ? "they come from" : "give --out and --print to", job, job);
}

void stop_suggest_commands(uint64_t job) {
  note("try 'heddle threads %" PRIu64 "', 'heddle locals %" PRIu64 "' or 'heddle attach %" PRIu64
       "'\nthe job stays until 'heddle continue %" PRIu64 "' or 'heddle cancel %" PRIu64 "'",
       job, job, job, job, job);
}
