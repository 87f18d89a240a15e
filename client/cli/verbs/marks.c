/* The verbs that change threads where they stand: freeze, thaw, flag, unflag and set. */
#include <inttypes.h>

#include "inspect/inspection.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"
#include "support/document.h"

static void report(const struct inspection *inspection, const struct invocation *invocation,
                   const heddle_outcome *outcome, const char *done) {
  AUTO_JSON json_t *document = inspection_document(inspection);
  json_object_set_new(document, "threads", document_count(outcome->threads));
  if (invocation->format == OUTPUT_JSON)
    document_print(document);
  else
    printf("%s %" PRIu64 " thread%s\n", done, outcome->threads, text_plural(outcome->threads));
  inspection_note(outcome->note);
}

static bool mark(struct inspection *inspection, const struct invocation *invocation) {
  static const struct {
    const struct verb *verb;
    const char *done;
  } marks[] = {[HEDDLE_FLAG] = {&flag_verb, "flagged"},
               [HEDDLE_UNFLAG] = {&unflag_verb, "unflagged"},
               [HEDDLE_FREEZE] = {&freeze_verb, "froze"},
               [HEDDLE_THAW] = {&thaw_verb, "thawed"}};
  heddle_mark wanted = HEDDLE_FLAG;
  while (wanted < HEDDLE_THAW && marks[wanted].verb != invocation->verb)
    wanted++;
  AUTO(selection_clear) heddle_selection selection = {0};
  AUTO_RESULT const heddle_outcome *outcome = NULL;
  if (!selection_parse(invocation, &selection) ||
      !library_ok(heddle_threads_mark(inspection->connection, inspection->job, wanted, &selection,
                                      &outcome)))
    return false;
  report(inspection, invocation, outcome, marks[wanted].done);
  return true;
}

static bool assign(struct inspection *inspection, const struct invocation *invocation) {
  AUTO_FREE char *assignment = operand_text(invocation);
  AUTO(selection_clear) heddle_selection selection = {0};
  AUTO_RESULT const heddle_outcome *outcome = NULL;
  if (!selection_parse(invocation, &selection) ||
      !library_ok(heddle_threads_assign(inspection->connection, inspection->job, assignment,
                                        &selection, &outcome)))
    return false;
  report(inspection, invocation, outcome, "set in");
  return true;
}

static const struct option options[] = {SELECTION_OPTIONS, {0}};

#define MARKING_VERB(word, text)                                                                   \
  {                                                                                                \
    .name = (word), .summary = (text), .usage = "JOB [--where EXPR] [--ids LIST]",                 \
    .help = SELECTION_HELP, .options = options, .min_operands = 1, .max_operands = 1,              \
    .run = inspection_run, .inspect = mark                                                         \
  }

const struct verb freeze_verb =
    MARKING_VERB("freeze", "Keep threads from running; their groups wait at the next barrier");
const struct verb thaw_verb = MARKING_VERB("thaw", "Let frozen threads run again");
const struct verb flag_verb = MARKING_VERB("flag", "Bookmark threads, for --where flagged");
const struct verb unflag_verb = MARKING_VERB("unflag", "Remove threads' bookmarks");

const struct verb set_verb = {
    .name = "set",
    .summary = "Change a variable or an element of memory",
    .usage = "JOB 'LVALUE = EXPR' [--where EXPR] [--ids LIST]",
    .help = "Each chosen thread makes the assignment with its own values.\n\n" SELECTION_HELP,
    .options = options,
    .min_operands = 2,
    .max_operands = SIZE_MAX,
    .run = inspection_run,
    .inspect = assign,
};
