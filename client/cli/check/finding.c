#include "check/finding.h"

#include <inttypes.h>
#include <string.h>

#include "proto/base/alloc.h"
#include "support/document.h"
#include "support/escape.h"
#include "support/quantity.h"

static void set_place(json_t *document, const heddle_source_line *place) {
  json_object_set_new(document, "file", document_text(place->file));
  json_object_set_new(document, "line", document_count(place->line));
  json_object_set_new(document, "function", document_text(place->function));
  json_object_set_new(document, "source", document_text(place->text));
}

static json_t *witness_document(const heddle_witness *witness) {
  json_t *document = must(json_object());
  json_object_set_new(document, "thread", document_count(witness->thread));
  json_object_set_new(document, "global_id", document_counts(witness->global_id, 3));
  json_object_set_new(document, "local_id", document_counts(witness->local_id, 3));
  json_object_set_new(document, "group_id", document_counts(witness->group_id, 3));
  set_place(document, witness->stack[0]);
  return document;
}

static json_t *places_document(const heddle_source_line *const *places, size_t count) {
  json_t *list = must(json_array());
  for (size_t i = 0; i < count; i++) {
    json_t *place = must(json_object());
    set_place(place, places[i]);
    json_array_append_new(list, place);
  }
  return list;
}

json_t *finding_document(const heddle_job_info *job, const heddle_finding *finding) {
  json_t *document = must(json_object());
  json_object_set_new(document, "kind", document_text(heddle_finding_kind_name(finding->kind)));
  json_object_set_new(document, "label", document_text(finding->label));
  json_object_set_new(document, "kernel", document_text(job->kernel));
  json_object_set_new(document, "job", document_count(job->id));
  set_place(document, finding->example->stack[0]);
  json_object_set_new(document, "threads", document_count(finding->threads));
  json_object_set_new(document, "message", document_text(finding->message));
  json_object_set_new(document, "example", witness_document(finding->example));
  json_object_set_new(document, "other",
                      finding->other ? witness_document(finding->other) : json_null());
  json_object_set_new(document, "stack",
                      places_document(finding->example->stack, finding->example->depth));
  json_object_set_new(document, "lines", places_document(finding->lines, finding->line_count));
  return document;
}

/* The lines are in order, so this looks for the first that does not come before the new one. */
void finding_add_lines(json_t *document, const heddle_finding *finding) {
  AUTO_JSON json_t *added = places_document(finding->lines, finding->line_count);
  json_t *lines = json_object_get(document, "lines");
  for (size_t i = 0, at = 0; i < finding->line_count; i++) {
    const heddle_source_line *place = finding->lines[i];
    json_int_t order = 1;
    for (json_t *known; (known = json_array_get(lines, at)); at++) {
      order = strcmp(json_string_value(json_object_get(known, "file")), place->file);
      order = order ? order : json_integer_value(json_object_get(known, "line")) - place->line;
      if (order >= 0)
        break;
    }
    if (order)
      json_array_insert(lines, at, json_array_get(added, i));
  }
}

static void write_source(FILE *stream, const heddle_source_line *place) {
  if (*place->text)
    text_write_line(stream, "%6" PRIu32 " | %s", place->line, place->text);
}

static void write_witness(FILE *stream, const char *role, const heddle_witness *witness,
                          uint32_t dimensions) {
  AUTO_FREE char *global = count_list_format(witness->global_id, dimensions, ", ");
  AUTO_FREE char *local = count_list_format(witness->local_id, dimensions, ", ");
  AUTO_FREE char *group = count_list_format(witness->group_id, dimensions, ", ");
  text_write_line(stream, "  %s thread %" PRIu64 ": global (%s), local (%s), group (%s)", role,
                  witness->thread, global, local, group);
  for (size_t i = 0; i < witness->depth; i++) {
    const heddle_source_line *place = witness->stack[i];
    text_write_line(stream, "    %s %s at %s:%" PRIu32, i ? "called from" : "in", place->function,
                    place->file, place->line);
  }
}

void finding_write(FILE *stream, const heddle_job_info *job, const heddle_finding *finding,
                   uint64_t launch) {
  const heddle_source_line *place = finding->example->stack[0];
  AUTO_FREE char *label = *finding->label ? xformat(" (%s)", finding->label) : xstrdup("");
  text_write_line(stream, "%s:%" PRIu32 ": %s%s: %s", place->file, place->line,
                  heddle_finding_kind_name(finding->kind), label, finding->message);
  write_source(stream, place);
  if (launch)
    text_write_line(stream, "  launch %" PRIu64 ", of kernel %s", launch, job->kernel);
  write_witness(stream, "for example", finding->example, job->grid->dimensions);
  if (finding->other) {
    write_witness(stream, "against", finding->other, job->grid->dimensions);
    write_source(stream, finding->other->stack[0]);
  }
  if (finding->line_count)
    text_write_line(stream, "  add barriers, or accept this with --assume-lockstep");
  fflush(stream);
}
