/* The verb list. It shows a job's source as the daemon has it, whatever has become of the files. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "inspect/inspection.h"
#include "inspect/source_lines.h"
#include "proto/base/alloc.h"
#include "support/document.h"
#include "support/failure.h"
#include "support/quantity.h"

enum { REACH = 5 };

static const struct line_range whole_file = {1, UINT64_MAX};

static bool parse_lines(const char *text, struct line_range *range, uint64_t *named) {
  uint64_t ends[2];
  size_t count = 0;
  if (!count_list_parse(text, "-,", COUNT(ends), ends, &count))
    return false;
  *named = ends[0];
  *range = count == 1 ? line_range_around(ends[0], REACH) : (struct line_range){ends[0], ends[1]};
  if (ends[0] == 0)
    return REFUSE("lines are numbered from 1");
  return range->first <= range->last || REFUSE("%s runs backwards", text);
}

/* Cuts the lines off `text`, and leaves `*file` alone if only they are given. */
static bool parse_place(char *text, const char **file, struct line_range *range, uint64_t *named) {
  char *colon = strrchr(text, ':');
  char *lines = colon ? colon + 1 : text;
  bool has_lines = isdigit((unsigned char)*lines) && !lines[strspn(lines, "0123456789-,")];
  if (colon || !has_lines)
    *file = text;
  if (colon && has_lines)
    *colon = '\0';
  *range = whole_file;
  return !has_lines || parse_lines(lines, range, named);
}

static void print(const struct inspection *inspection, enum output_format format,
                  const heddle_source *source, struct line_range range, uint64_t current) {
  if (format != OUTPUT_JSON) {
    source_write(stdout, source, range, current);
    return;
  }
  AUTO_JSON json_t *document = inspection_document(inspection);
  json_object_set_new(document, "file", document_text(source->file));
  json_object_set_new(document, "line", current ? document_count(current) : json_null());
  json_object_set_new(document, "lines", source_documents(source, range));
  document_print(document);
}

static bool inspect(struct inspection *inspection, const struct invocation *invocation) {
  AUTO_RESULT const heddle_thread_info *thread = NULL; /* there is none unless the job is stopped */
  heddle_thread_get(inspection->connection, inspection->job, inspection->thread, &thread);
  const heddle_frame *focus =
      thread && inspection->frame < thread->frame_count ? thread->frames[inspection->frame] : NULL;

  AUTO_FREE char *place = operand_text(invocation);
  const char *file = focus ? focus->file : NULL;
  struct line_range range = focus ? line_range_around(focus->line, REACH) : whole_file;
  uint64_t named = 0;
  if (inspection->listed_file) {
    file = inspection->listed_file;
    named = place ? 0 : inspection->listed_line + 1;
    range = line_range_around(named + REACH, REACH);
  }
  AUTO_RESULT const heddle_source *source = NULL;
  if ((place && !parse_place(place, &file, &range, &named)) ||
      !library_ok(heddle_job_source(inspection->connection, inspection->job, file, &source)))
    return false;
  uint64_t count = source_line_count(source);
  if (named > count)
    return REFUSE("%s ends at line %" PRIu64, source->file, count);

  bool has_focus = focus && strcmp(focus->file, source->file) == 0;
  print(inspection, invocation->format, source, range, has_focus ? focus->line : 0);
  free(inspection->listed_file);
  inspection->listed_file = xstrdup(source->file);
  inspection->listed_line = range.last < count ? range.last : count;
  return true;
}

const struct verb list_verb = {
    .name = "list",
    .summary = "Show a job's source, as it was built",
    .usage = "JOB [[FILE:]LINE | [FILE:]FIRST-LAST | FILE]",
    .help = "By default it shows the lines around the stop, or all of a running job's file.\n",
    .min_operands = 1,
    .max_operands = 2,
    .run = inspection_run,
    .inspect = inspect,
};
