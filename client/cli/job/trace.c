#include "job/trace.h"

#include <inttypes.h>
#include <sys/param.h>

#include "proto/base/alloc.h"
#include "session.h"
#include "support/document.h"
#include "support/failure.h"

/* The format groups tracks into processes; all devices are threads of this one. */
enum { PROCESS = 1 };

static json_t *track_event(const heddle_device_info *device) {
  AUTO_FREE char *name = xformat("device %" PRIu32 ": %s", device->id, device->name);
  return must(json_pack("{ss ss si sI s{so}}", "name", "thread_name", "ph", "M", "pid", PROCESS,
                        "tid", (json_int_t)device->id, "args", "name", document_text(name)));
}

static double microseconds(uint64_t nanoseconds) {
  return (double)nanoseconds / 1e3;
}

static json_t *span_event(const heddle_span *span, uint64_t origin_ns) {
  static const char *const names[] = {
      [HEDDLE_SPAN_BATCH] = "batch",       [HEDDLE_SPAN_UPLOAD] = "upload",
      [HEDDLE_SPAN_DOWNLOAD] = "download", [HEDDLE_SPAN_MERGE] = "merge",
      [HEDDLE_SPAN_COPY] = "copy",         [HEDDLE_SPAN_FILL] = "fill"};
  bool is_batch = span->kind == HEDDLE_SPAN_BATCH;
  json_t *details = must(json_object());
  json_object_set_new(details, "job", document_count(span->job));
  json_object_set_new(details, is_batch ? "first_group" : "offset", document_count(span->first));
  json_object_set_new(details, is_batch ? "groups" : "bytes", document_count(span->count));
  return must(json_pack(
      "{ss ss si sI sf sf so}", "name", span->kind < COUNT(names) ? names[span->kind] : "other",
      "ph", "X", "pid", PROCESS, "tid", (json_int_t)span->device, "ts",
      microseconds(span->started_ns - origin_ns), "dur",
      microseconds(MAX(span->ended_ns, span->started_ns) - span->started_ns), "args", details));
}

static bool add_tracks(heddle_connection *connection, json_t *events) {
  uint32_t count = 0;
  if (!library_ok(heddle_device_count(connection, &count)))
    return false;
  for (uint32_t id = 0; id < count; id++) {
    const heddle_device_info *device = NULL;
    if (!library_ok(heddle_device_get(connection, id, &device)))
      return false;
    json_array_append_new(events, track_event(device));
  }
  return true;
}

bool trace_write(heddle_connection *connection, struct output_file *file) {
  AUTO_RESULT const heddle_trace *trace = NULL;
  AUTO_JSON json_t *events = must(json_array());
  if (!library_ok(heddle_trace_collect(connection, &trace)) || !add_tracks(connection, events))
    return false;
  uint64_t origin_ns = UINT64_MAX;
  for (size_t i = 0; i < trace->count; i++)
    origin_ns = MIN(origin_ns, trace->items[i]->started_ns);
  for (size_t i = 0; i < trace->count; i++)
    json_array_append_new(events, span_event(trace->items[i], origin_ns));
  if (trace->dropped)
    note("the trace is full, and lacks %" PRIu64 " spans", trace->dropped);

  AUTO_JSON json_t *document = must(json_pack("{sO}", "traceEvents", events));
  if (!output_file_open(file))
    return false;
  json_dumpf(document, file->stream, JSON_COMPACT | JSON_REAL_PRECISION(15));
  fputc('\n', file->stream);
  return output_file_close(file) && output_file_commit(file);
}
