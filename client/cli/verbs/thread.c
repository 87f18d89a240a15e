/* The verbs `thread` and `backtrace`, which show one thread's state and coordinates, and its call
 * stack. */
#include <inttypes.h>

#include "inspect/inspection.h"
#include "inspect/thread.h"
#include "job/stop.h"
#include "proto/base/alloc.h"
#include "support/document.h"
#include "support/escape.h"
#include "support/quantity.h"

static const struct table_column frame_columns[] = {
    {"frame", NULL, COLUMN_PLAIN},
    {"function", NULL, COLUMN_PLAIN},
    {"file", NULL, COLUMN_PLAIN},
    {"line", NULL, COLUMN_PLAIN},
    {0},
};

static json_t *stack_document(const struct inspection *inspection,
                              const heddle_thread_info *thread) {
  json_t *frames = must(json_array());
  for (uint32_t i = 0; i < thread->frame_count; i++)
    json_array_append_new(frames, frame_document(thread, i));
  json_t *document = inspection_document(inspection);
  json_object_set_new(document, "thread", document_count(thread->id));
  json_object_set_new(document, "state", document_text(thread_state_name(thread->state)));
  json_object_set_new(document, "frames", frames);
  if (*thread->fault)
    json_object_set_new(document, "fault", document_text(thread->fault));
  return document;
}

static void print_json(const struct inspection *inspection, const heddle_thread_info *thread) {
  AUTO_JSON json_t *document = stack_document(inspection, thread);
  json_object_set_new(document, "gid", document_counts(thread->global_id, 3));
  json_object_set_new(document, "lid", document_counts(thread->local_id, 3));
  json_object_set_new(document, "group", document_counts(thread->group_id, 3));
  json_object_set_new(document, "group_size", document_counts(thread->group_size, 3));
  json_object_set_new(document, "vector", document_count(thread->vector));
  json_object_set_new(document, "lane", document_count(thread->lane));
  json_object_set_new(document, "device", document_count(thread->device));
  json_object_set_new(document, "stopped", json_boolean(thread->stopped));
  json_object_set_new(document, "flagged", json_boolean(thread->flagged));
  json_object_set_new(document, "frozen", json_boolean(thread->frozen));
  document_print(document);
}

static void print_text(const struct inspection *inspection, const heddle_thread_info *thread) {
  AUTO_FREE char *global = count_list_format(thread->global_id, 3, ", ");
  AUTO_FREE char *local = count_list_format(thread->local_id, 3, ", ");
  AUTO_FREE char *group = count_list_format(thread->group_id, 3, ", ");
  AUTO_FREE char *size = count_list_format(thread->group_size, 3, "x");
  text_write_line(stdout, "thread %" PRIu64 " is %s%s%s%s%s%s", thread->id,
                  thread_state_name(thread->state), thread->stopped ? ", stopped" : "",
                  thread->flagged ? ", flagged" : "", thread->frozen ? ", frozen" : "",
                  *thread->fault ? ": " : "", thread->fault);
  printf("gid (%s), lid (%s) in group (%s) of size %s\n", global, local, group, size);
  printf("vector %" PRIu32 ", lane %" PRIu32 ", on device %" PRIu32 "\n", thread->vector,
         thread->lane, thread->device);
  for (uint32_t i = 0; i < thread->frame_count; i++)
    stack_frame_write(thread, i);
  if (thread->frame_count)
    stop_write_context(stdout, inspection->connection, inspection->job, thread->frames[0]->file,
                       thread->frames[0]->line);
}

static bool describe(struct inspection *inspection, const struct invocation *invocation) {
  uint64_t id = inspection->thread;
  bool chosen = invocation->operand_count > 1;
  AUTO_RESULT const heddle_thread_info *thread = NULL;
  if ((chosen && !thread_id_parse(invocation->operands[1], &id)) ||
      !library_ok(heddle_thread_get(inspection->connection, inspection->job, id, &thread)))
    return false;
  if (chosen)
    inspection_focus_on(inspection, id, 0);
  if (invocation->format == OUTPUT_JSON)
    print_json(inspection, thread);
  else
    print_text(inspection, thread);
  return true;
}

static bool trace_back(struct inspection *inspection, const struct invocation *invocation) {
  uint64_t id = 0;
  uint32_t frame = 0;
  AUTO_RESULT const heddle_thread_info *thread = NULL;
  if (!focus_parse(inspection, invocation, &id, &frame) ||
      !library_ok(heddle_thread_get(inspection->connection, inspection->job, id, &thread)) ||
      !thread_require_frames(thread))
    return false;
  AUTO_JSON json_t *document = stack_document(inspection, thread);
  if (invocation->format != OUTPUT_TEXT) {
    table_print(invocation->format, frame_columns, document, "frames");
    return true;
  }
  for (uint32_t i = 0; i < thread->frame_count; i++)
    stack_frame_write(thread, i);
  inspection_note(thread->fault);
  return true;
}

const struct verb thread_verb = {
    .name = "thread",
    .summary = "Describe one thread; at the prompt, also make it the focus",
    .usage = "JOB [ID]",
    .help = "An id is the flat group number times the group's size, plus the flat local number.\n",
    .min_operands = 1,
    .max_operands = 2,
    .run = inspection_run,
    .inspect = describe,
};

const struct verb backtrace_verb = {
    .name = "backtrace",
    .summary = "Show a thread's call stack",
    .usage = "JOB [--thread ID]",
    .help = THREAD_HELP,
    .options = (const struct option[]){{"thread", required_argument, NULL, OPTION_THREAD}, {0}},
    .min_operands = 1,
    .max_operands = 1,
    .prints_table = true,
    .run = inspection_run,
    .inspect = trace_back,
};
