#include "daemon/heddled/run/debug/checks.h"

#include "proto/base/alloc.h"

#include <string.h>
#include <sys/param.h>

/* A worker's report goes into every description of the job. */
enum { MAX_REPORT_BYTES = 1 << 20 };

enum readiness checks_admit(const struct command *command, const Hd__Checks *checks,
                            struct problem *problem) {
  if ((checks->kinds | checks->stop_on) >> FINDING_KINDS)
    return problem_set(problem, HD__STATUS__UNSUPPORTED,
                       "heddled " HEDDLE_VERSION " does not know one of these checks");
  if (grid_items(&command->launch.grid) > MAX_CHECKED_ITEMS)
    return problem_set(problem, HD__STATUS__LIMIT,
                       "a checked job can have 2^31 threads; use a smaller grid");
  size_t text = 0;
  for (size_t i = 0; i < checks->n_suppressions; i++)
    text += strlen(checks->suppressions[i]->kernel) + strlen(checks->suppressions[i]->file);
  if (checks->n_suppressions > MAX_SUPPRESSIONS || text > MAX_SUPPRESSION_TEXT ||
      checks->n_modes > command->uses.count)
    return problem_set(problem, HD__STATUS__LIMIT,
                       "a launch can have %d suppressions, with %d KiB of text, and a mode for "
                       "each argument",
                       MAX_SUPPRESSIONS, MAX_SUPPRESSION_TEXT >> 10);
  return READY;
}

void checks_track_unset(struct command *command, const Hd__Checks *checks) {
  Hd__Argument *const *arguments = command->launch.kernel->arguments;
  FOR_EACH_USE (use, &command->uses)
    use->tracks_unset = checks->kinds & KIND_BIT(UNINITIALIZED) &&
                        arguments[use - command->uses.items]->kind != HD__ARGUMENT__KIND__IMAGE;
}

void checks_send_unset(const struct command *command, struct worker *worker) {
  FOR_EACH_USE (use, &command->uses) {
    if (!use->tracks_unset)
      continue;
    struct range rest = use->range;
    for (struct unset_piece piece;
         unset_next_piece(&use->buffer->allocation->unset, &rest, &piece);) {
      if (piece.state == PIECE_SET)
        continue;
      Hd__Unset unset = HD__UNSET__INIT;
      unset.job = command->launch.job->id;
      unset.argument = (uint32_t)(use - command->uses.items);
      unset.start = piece.range.start - use->range.start;
      unset.end = piece.range.end - use->range.start;
      if (piece.state == PIECE_MIXED)
        unset.bits =
            (ProtobufCBinaryData){howmany(range_size(piece.range), 8), (uint8_t *)piece.bits};
      Hd__Order order = ORDER(UNSET, unset, &unset);
      helper_send(&worker->helper, &order.base, -1);
    }
  }
}

/* A piece that does not fit its argument is ignored, since a kernel may have damaged the worker. */
static void take_unset(const struct uses *uses, const Hd__Unset *unset) {
  const struct use *use = unset->argument < uses->count ? &uses->items[unset->argument] : NULL;
  uint64_t bytes = unset->end - unset->start;
  if (!use || !use->tracks_unset || unset->start >= unset->end ||
      unset->end > range_size(use->range) ||
      (unset->bits.len && (bytes > UNSET_LEAF_BYTES || unset->bits.len != howmany(bytes, 8))))
    return;
  struct unset_piece piece = {
      .range = {use->range.start + unset->start, use->range.start + unset->end},
      .state = unset->written ? PIECE_SET : PIECE_UNSET};
  if (unset->bits.len) {
    piece.state = PIECE_MIXED;
    memcpy(piece.bits, unset->bits.data, unset->bits.len);
  }
  unset_put(&use->buffer->allocation->unset, &piece);
}

static void take_report(struct job *job, Hd__CheckReport report) {
  while (report.n_findings && hd__check_report__get_packed_size(&report) > MAX_REPORT_BYTES) {
    report.left_out += report.n_findings - report.n_findings / 2;
    report.n_findings /= 2;
  }
  arena_reset(&job->check_arena);
  job->check = hd__check_report__get_packed_size(&report) > MAX_REPORT_BYTES
                   ? NULL
                   : must(arena_clone(&job->check_arena, &report.base));
}

void checks_take(const struct command *command, const Hd__Progress *progress) {
  if (progress->check)
    take_report(command->launch.job, *progress->check);
  for (size_t i = 0; i < progress->n_unset; i++)
    take_unset(&command->uses, progress->unset[i]);
}
