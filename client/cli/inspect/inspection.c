#include "inspect/inspection.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "job/report.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"
#include "support/document.h"
#include "support/failure.h"
#include "support/quantity.h"

struct inspection inspection_of(struct session *session, uint64_t job) {
  return (struct inspection){session, session->connection, job, .thread = HEDDLE_STOP_THREAD};
}

void inspection_clear(struct inspection *inspection) {
  free(inspection->listed_file);
}

bool inspection_run(const struct invocation *invocation) {
  AUTO(session_close) struct session session = {0};
  uint64_t job = 0;
  if (!job_id_parse(invocation->operands[0], &job) ||
      !session_open(&session, invocation, SESSION_KERNEL_OUTPUT))
    return false;
  AUTO(inspection_clear) struct inspection inspection = inspection_of(&session, job);
  return invocation->verb->inspect(&inspection, invocation);
}

void inspection_focus_on(struct inspection *inspection, uint64_t thread, uint32_t frame) {
  inspection->thread = thread;
  inspection->frame = frame;
  free(inspection->listed_file);
  inspection->listed_file = NULL;
}

json_t *inspection_document(const struct inspection *inspection) {
  return must(json_pack("{so}", "job", document_count(inspection->job)));
}

void inspection_note(const char *text) {
  fflush(stdout);
  if (*text)
    note("%s", text);
}

char *operand_text(const struct invocation *invocation) {
  char *text = NULL;
  for (size_t i = 1; i < invocation->operand_count; i++)
    text_join(&text, " ", invocation->operands[i]);
  return text;
}

bool option_count(const struct invocation *invocation, int option, const char *name,
                  uint64_t *count) {
  for (size_t i = 0; i < invocation->option_count; i++)
    if (invocation->options[i].id == option && !count_parse(invocation->options[i].value, count))
      return FAILED_IN("%s", name);
  return true;
}

bool thread_id_parse(const char *text, uint64_t *id) {
  return count_parse(text, id) && (*id != HEDDLE_STOP_THREAD || REFUSE("%s is too large", text));
}

static bool parse_id(char *text, uint64_t *id) {
  char *start = text + strspn(text, " ");
  for (char *end = start + strlen(start); end > start && end[-1] == ' '; end--)
    end[-1] = '\0';
  return thread_id_parse(start, id);
}

static bool parse_range(char *text, heddle_thread_range *range) {
  uint64_t first = 0;
  if (!parse_id(strsep(&text, "-"), &first))
    return false;
  uint64_t last = first;
  if (text && !parse_id(text, &last))
    return false;
  *range = (heddle_thread_range){first, last - first + 1};
  return first <= last || REFUSE("%" PRIu64 "-%" PRIu64 " runs backwards", first, last);
}

static bool add_ids(heddle_selection *selection, const char *list) {
  AUTO_FREE char *copy = xstrdup(list);
  for (char *rest = copy; rest;) {
    heddle_thread_range *ranges =
        xgrow((void *)selection->ranges, selection->range_count, sizeof *ranges);
    selection->ranges = ranges;
    if (!parse_range(strsep(&rest, ","), &ranges[selection->range_count++]))
      return FAILED_WITH_HINT("give ids and ranges of them, such as 3,10-20");
  }
  return true;
}

void selection_require(heddle_selection *selection, const char *condition) {
  AUTO_FREE char *before = (char *)selection->where;
  selection->where = before ? xformat("(%s) && (%s)", before, condition) : xstrdup(condition);
}

/* An empty filter would mean all threads, which an unset shell variable should not. */
bool selection_parse(const struct invocation *invocation, heddle_selection *selection) {
  *selection = (heddle_selection)HEDDLE_OPTIONS(heddle_selection);
  for (size_t i = 0; i < invocation->option_count; i++) {
    const struct given_option *option = &invocation->options[i];
    if (option->id == OPTION_WHERE && !option->value[strspn(option->value, " ")])
      return REFUSE("--where is empty; leave it out to choose all threads");
    if (option->id == OPTION_WHERE)
      selection_require(selection, option->value);
    else if (option->id == OPTION_IDS && !add_ids(selection, option->value))
      return FAILED_IN("--ids");
  }
  return true;
}

void selection_clear(heddle_selection *selection) {
  free((void *)selection->where);
  free((void *)selection->ranges);
}

bool focus_parse(const struct inspection *inspection, const struct invocation *invocation,
                 uint64_t *thread, uint32_t *frame) {
  *thread = inspection->thread;
  for (size_t i = 0; i < invocation->option_count; i++)
    if (invocation->options[i].id == OPTION_THREAD &&
        !thread_id_parse(invocation->options[i].value, thread))
      return FAILED_IN("--thread");
  uint64_t level = *thread == inspection->thread ? inspection->frame : 0;
  if (!option_count(invocation, OPTION_FRAME, "--frame", &level))
    return false;
  *frame = (uint32_t)level;
  return level <= UINT32_MAX || REFUSE("there is no frame %" PRIu64, level);
}
