#include "daemon/heddled/run/debug/checks.h"

#include "daemon/heddled/run/debug/resumable.h"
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

/* Whether the worker keeps track of the unset bytes of a launch's buffer arguments. */
static bool checks_unset(const struct command *command) {
  const Hd__Checks *checks = command->resumable ? command->resumable->resume->checks : NULL;
  return checks && checks->kinds & KIND_BIT(UNINITIALIZED);
}

static bool is_image(const struct command *command, const struct use *use) {
  return command->launch.kernel->arguments[use - command->uses.items]->kind ==
         HD__ARGUMENT__KIND__IMAGE;
}

void checks_send_unset(const struct command *command, struct worker *worker) {
  FOR_EACH_USE (use, &command->uses) {
    if (!checks_unset(command) || is_image(command, use))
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

static struct rows rows_of(const Hd__Copy *copy, const Hd__Place *place) {
  return (struct rows){copy->width, copy->height, copy->depth, place->row_pitch,
                       place->slice_pitch};
}

static void track_copy(const struct command *command) {
  const Hd__Copy *copy = &command->copy.message;
  const struct use *source = &command->uses.items[0];
  const struct use *target = &command->uses.items[1];
  unset_copy(&target->buffer->allocation->unset, target->range.start, rows_of(copy, copy->target),
             &source->buffer->allocation->unset, source->range.start, rows_of(copy, copy->source));
}

void checks_track_writes(const struct command *command) {
  static const struct unset_bytes all_set;
  if (command->kind == COMMAND_COPY) {
    track_copy(command);
    return;
  }
  FOR_EACH_USE (use, &command->uses) {
    struct unset_bytes *unset = &use->buffer->allocation->unset;
    if (!use->writes || (checks_unset(command) && !is_image(command, use)))
      continue;
    if (command->rows.width)
      unset_copy(unset, use->range.start, command->rows, &all_set, 0, command->rows);
    else
      unset_mark(unset, use->range, false);
  }
}

/* A piece that does not fit its argument is ignored, since a kernel may have damaged the worker. */
static void take_unset(const struct uses *uses, const Hd__Unset *unset) {
  const struct use *use = unset->argument < uses->count ? &uses->items[unset->argument] : NULL;
  uint64_t bytes = unset->end - unset->start;
  if (!use || !use->buffer || unset->start >= unset->end || unset->end > range_size(use->range) ||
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

void checks_take(struct resumable *resumable, const Hd__Progress *progress) {
  const struct command *command = resumable->command;
  if (progress->check)
    take_report(command->launch.job, *progress->check);
  for (size_t i = 0; i < progress->n_unset && checks_unset(command); i++)
    take_unset(&command->uses, progress->unset[i]);
}
