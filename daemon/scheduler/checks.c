#include "daemon/scheduler/checks.h"

#include "daemon/base/alloc.h"
#include "daemon/scheduler/resumable.h"

#include <string.h>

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

void checks_list_unset(const struct command *command, struct arena *arena, Hd__Begin *begin) {
  (void)command, (void)arena, (void)begin;
}

void checks_send_unset(const struct command *command, struct worker *worker) {
  (void)command, (void)worker;
}

void checks_track_writes(const struct command *command) {
  (void)command;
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
  if (progress->check)
    take_report(resumable->command->launch.job, *progress->check);
}

void checks_restore_unset(const struct resumable *resumable) {
  (void)resumable;
}
