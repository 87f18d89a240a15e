/* Halves the grid for as long as the filter's verdicts rule out groups by their coordinates. What
 * is left is split by phase: the threads of idle groups without marks differ only in their
 * coordinates, so there the filter can be judged again, and often two threads can stand for all.
 * That is what lets a question about 2^40 threads cost only as much as the active ones. */
#include "daemon/worker/query/plan.h"

#include "daemon/worker/expr/intervals.h"
#include "proto/base/alloc.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

/* How often along one path both halves may stay, before halving is given up. */
enum { FORKS = 8, FORKS_BY_GROUP = 14 };
enum { MIN_ALIKE_THREADS = 64 };

struct planner {
  const struct scan *scan;
  struct queries *queries;
  struct bytes *pieces;
  struct range wanted; /* the positions being planned */
  unsigned forks;
  bool idle_filter_alike;
  bool idle_demands_alike;
  bool no_demands;
  struct batch *sample;
  uint64_t idle_threads;
};

static void add_piece(struct planner *planner, struct range groups, bool alike, bool idle) {
  uint32_t stride = planner->scan->stride;
  struct piece piece = {{MAX(groups.start * stride, planner->wanted.start),
                         MIN(groups.end * stride, planner->wanted.end)},
                        alike};
  piece.alike &= range_size(piece.positions) >= MIN_ALIKE_THREADS;
  if (idle && !piece.alike)
    planner->idle_threads += range_size(piece.positions);
  if (bytes_length(planner->pieces)) {
    struct piece *last = (struct piece *)(planner->pieces->data + planner->pieces->end) - 1;
    if (!last->alike && !piece.alike && last->positions.end == piece.positions.start) {
      last->positions.end = piece.positions.end;
      return;
    }
  }
  must_succeed(bytes_append(planner->pieces, &piece, sizeof piece));
}

static enum verdict judge(const struct planner *planner, struct range groups,
                          const struct batch *sample) {
  const struct formula *filter = planner->scan->filter;
  return filter ? filter_verdict(filter, &planner->queries->symbols, groups, sample) : ALL_PASS;
}

static void narrow(struct planner *planner, struct range groups, const struct batch *sample,
                   enum verdict verdict, unsigned forks);

static void plan_idle(struct planner *planner, struct range groups) {
  while (range_size(groups)) {
    struct range rest = groups, gap = {groups.end, groups.end};
    if (planner->scan->padded || !ranges_next_gap(&planner->queries->marked, &rest, &gap))
      gap = (struct range){groups.end, groups.end};
    if (gap.start > groups.start)
      add_piece(planner, (struct range){groups.start, gap.start}, false, true);
    if (range_size(gap)) {
      uint64_t first = gap.start * planner->scan->stride;
      planner->sample->count = 0;
      batch_fill(planner->sample, planner->scan->stride, &(struct range){first, first + 1});
      narrow(planner, gap, planner->sample, judge(planner, gap, planner->sample), planner->forks);
    }
    groups.start = gap.end;
  }
}

static void plan_by_phase(struct planner *planner, struct range groups) {
  while (range_size(groups)) {
    enum group_phase phase;
    struct range run = next_phase_run(planner->queries->debuggee, &groups, &phase);
    if (phase == GROUP_ACTIVE)
      add_piece(planner, run, false, false);
    else
      plan_idle(planner, run);
  }
}

/* With a sample, the groups are idle and have no marks. */
static void narrow(struct planner *planner, struct range groups, const struct batch *sample,
                   enum verdict verdict, unsigned forks) {
  if (verdict == NONE_PASS)
    return;
  if (verdict == UNDECIDED && forks && range_size(groups) > 1) {
    uint64_t middle = groups.start + range_size(groups) / 2;
    struct range low = {groups.start, middle}, high = {middle, groups.end};
    enum verdict of_low = judge(planner, low, sample), of_high = judge(planner, high, sample);
    forks -= of_low == UNDECIDED && of_high == UNDECIDED;
    narrow(planner, low, sample, of_low, forks);
    narrow(planner, high, sample, of_high, forks);
  } else if (verdict == ALL_OUT_OF_SCOPE || (verdict == ALL_PASS && planner->no_demands)) {
    add_piece(planner, groups, true, false);
  } else if (sample) {
    bool filter_alike = verdict == ALL_PASS || planner->idle_filter_alike;
    add_piece(planner, groups, filter_alike && planner->idle_demands_alike, true);
  } else {
    plan_by_phase(planner, groups);
  }
}

static bool formula_reads(const struct formula *formula, enum column_name first,
                          enum column_name last) {
  for (size_t i = 0; i < formula->count; i++)
    if (routine_reads(&formula->routines[i], formula->routines[i].count, first, last))
      return true;
  return false;
}

static bool alike_when_idle(const struct demand *demand) {
  const struct routine *idle = demand->formula.routines;
  const struct node *root = demand->formula.root;
  if (demand->need == NEED_EXTREMES && root->kind == NODE_COLUMN && root->column == COLUMN_THREAD)
    return true;
  if (demand->need == NEED_SCOPE && !idle->missing)
    return true;
  return !routine_reads(idle, demand->need == NEED_SCOPE ? idle->status_count : idle->count,
                        COLUMN_THREAD, COLUMN_FLAT_LID);
}

static void study_formulas(struct planner *planner) {
  const struct scan *scan = planner->scan;
  planner->no_demands = !scan->demand_count && !scan->needs_points;
  planner->idle_demands_alike = true;
  for (size_t i = 0; i < scan->demand_count; i++)
    planner->idle_demands_alike &= alike_when_idle(&scan->demands[i]);
  const struct formula *filter = scan->filter;
  if (!filter)
    return;
  planner->idle_filter_alike = alike_when_idle(&(struct demand){*filter, NEED_VALUES});
  if (formula_reads(filter, COLUMN_THREAD, COLUMN_GID))
    planner->forks = FORKS;
  else if (formula_reads(filter, COLUMN_GROUP, COLUMN_GROUP))
    planner->forks = filter->count > 1 || scan->stride < MIN_ALIKE_THREADS ? FORKS : FORKS_BY_GROUP;
}

static int compare_starts(const void *a, const void *b) {
  uint64_t x = ((const struct range *)a)->start, y = ((const struct range *)b)->start;
  return (x > y) - (x < y);
}

static enum readiness wanted_positions(const struct scan *scan, struct ranges *wanted) {
  const struct symbols *symbols = scan->inquiry->context.symbols;
  const Hd__Selection *selection = scan->selection;
  if (!selection || !selection->n_ids) {
    ranges_add(wanted, (struct range){0, symbols->facts->groups * scan->stride});
    return READY;
  }
  if (selection->n_ids % 2)
    return problem_set(scan->inquiry->context.problem, HD__STATUS__INVALID,
                       "thread ids come in pairs: a first id and a count");
  size_t count = selection->n_ids / 2;
  struct range *given = must(arena_array(scan->inquiry->context.arena, count, sizeof *given));
  for (size_t i = 0; i < count; i++) {
    uint64_t first = selection->ids[2 * i], length = selection->ids[2 * i + 1];
    AWAIT(check_thread(scan->inquiry, first));
    given[i] = (struct range){first, first + MIN(length, thread_count(symbols) - first)};
  }
  qsort(given, count, sizeof *given, compare_starts);
  for (size_t i = 0; i < count; i++)
    ranges_add(wanted, given[i]);
  return READY;
}

enum readiness plan_scan(const struct scan *scan, struct bytes *pieces) {
  struct queries *queries = scan->inquiry->queries;
  struct ranges wanted = {0};
  AWAIT(wanted_positions(scan, &wanted));
  struct planner planner = {scan, queries, pieces,
                            .sample = batch_create(queries->debuggee, &queries->symbols)};
  study_formulas(&planner);
  for (size_t i = 0; i < wanted.count; i++) {
    planner.wanted = wanted.items[i];
    struct range groups = {planner.wanted.start / scan->stride,
                           howmany(planner.wanted.end, scan->stride)};
    narrow(&planner, groups, NULL, judge(&planner, groups, NULL), planner.forks);
  }
  free(planner.sample);
  ranges_clear(&wanted);
  if (planner.idle_threads <= MAX_IDLE_THREADS)
    return READY;
  return problem_set(
      scan->inquiry->context.problem, HD__STATUS__LIMIT,
      "this needs a look at each of %" PRIu64
      " threads whose groups are not active, and the limit is %lu; "
      "start the filter with a test of $state, $line or $stopped, or with a range of $thread",
      planner.idle_threads, MAX_IDLE_THREADS);
}
