/* A checked job's report. Parts that the daemon leaves out become empty ones, so that a program can
 * always follow `example->stack[0]`. */
#include "client/lib/launch/check.h"
#include "client/lib/link/result.h"

static void import_id(const uint64_t *values, size_t count, uint64_t id[3]) {
  for (size_t axis = 0; axis < 3 && axis < count; axis++)
    id[axis] = values[axis];
}

static const heddle_source_line *const *
import_lines(struct arena *arena, Hd__SourceLine *const *messages, size_t count) {
  heddle_source_line **lines = item_pointers(arena, count, sizeof **lines);
  for (size_t i = 0; lines && i < count; i++) {
    const Hd__SourceLine *line = messages[i];
    *lines[i] = (heddle_source_line){line->function, line->file, line->text, line->line};
  }
  return (const heddle_source_line *const *)lines;
}

static const heddle_witness *import_witness(struct arena *arena, const Hd__Witness *message) {
  Hd__SourceLine nowhere = HD__SOURCE_LINE__INIT;
  Hd__SourceLine *const unknown[] = {&nowhere};
  heddle_witness witness = {.thread = message->thread,
                            .depth = message->n_stack ? message->n_stack : 1};
  witness.stack = import_lines(arena, message->n_stack ? message->stack : unknown, witness.depth);
  if (!witness.stack)
    return NULL;
  import_id(message->global_id, message->n_global_id, witness.global_id);
  import_id(message->local_id, message->n_local_id, witness.local_id);
  import_id(message->group_id, message->n_group_id, witness.group_id);
  return arena_copy(arena, &witness, sizeof witness);
}

static bool import_finding(struct arena *arena, const Hd__Finding *message,
                           heddle_finding *finding) {
  static const Hd__Witness nobody = HD__WITNESS__INIT;
  *finding = (heddle_finding){
      .kind = (heddle_finding_kind)message->kind,
      .label = message->label,
      .message = message->message,
      .threads = message->threads,
      .example = import_witness(arena, message->example ? message->example : &nobody),
      .other = message->other ? import_witness(arena, message->other) : NULL,
      .line_count = message->n_lines,
      .lines = import_lines(arena, message->lines, message->n_lines),
  };
  return finding->example && finding->lines && (finding->other || !message->other);
}

const heddle_check_report *check_import(struct arena *arena, const Hd__CheckReport *message) {
  heddle_finding **findings = item_pointers(arena, message->n_findings, sizeof **findings);
  heddle_allowance **allowances = item_pointers(arena, message->n_allowances, sizeof **allowances);
  if (!findings || !allowances)
    return NULL;
  for (size_t i = 0; i < message->n_findings; i++)
    if (!import_finding(arena, message->findings[i], findings[i]))
      return NULL;
  for (size_t i = 0; i < message->n_allowances; i++) {
    const Hd__Allowance *item = message->allowances[i];
    *allowances[i] =
        (heddle_allowance){(heddle_finding_kind)item->kind, item->line, item->file, item->used};
  }
  heddle_check_report report = {
      .finding_count = message->n_findings,
      .findings = (const heddle_finding *const *)findings,
      .left_out = message->left_out,
      .used_suppression_count = message->n_used_suppressions,
      .used_suppressions = message->used_suppressions,
      .allowance_count = message->n_allowances,
      .allowances = (const heddle_allowance *const *)allowances,
      .shadow_bytes = message->shadow_bytes,
      .incomplete = message->incomplete,
  };
  return arena_copy(arena, &report, sizeof report);
}
