#include "daemon/worker/query/plan.h"

#include "daemon/worker/expr/intervals.h"
#include "proto/base/alloc.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

/* Halving pays only if it rules groups out. It is given up once both halves have stayed undecided
 * this many times along one path. */
enum { FORKS = 8, FORKS_BY_GROUP = 14 };
enum { MIN_UNIFORM_THREADS = 64 };

struct planner {
  const struct scan *scan;
  struct queries *queries;
  struct bytes *pieces;
  struct range wanted; /* the positions being planned */
  unsigned forks;
  bool idle_filter_uniform;
  bool idle_projections_uniform;
  bool no_projections;
  struct batch *sample;
  uint64_t idle_threads;
};

static void add_piece(struct planner *planner, struct range groups, bool uniform, bool idle) {
  uint32_t stride = planner->scan->stride;
  struct piece piece = {{MAX(groups.start * stride, planner->wanted.start),
                         MIN(groups.end * stride, planner->wanted.end)},
                        uniform};
  piece.uniform &= range_size(piece.positions) >= MIN_UNIFORM_THREADS;
  if (idle && !piece.uniform)
    planner->idle_threads += range_size(piece.positions);
  if (bytes_length(planner->pieces)) {
    struct piece *last = (struct piece *)(planner->pieces->data + planner->pieces->end) - 1;
    if (!last->uniform && !piece.uniform && last->positions.end == piece.positions.start) {
      last->positions.end = piece.positions.end;
      return;
    }
  }
  must_succeed(bytes_append(planner->pieces, &piece, sizeof piece));
}

static enum filter_outcome outcome_for(const struct planner *planner, struct range groups,
                                       const struct batch *sample) {
  const struct formula *filter = planner->scan->filter;
  return filter ? filter_outcome(filter, &planner->queries->symbols, groups, sample) : ALL_PASS;
}

static void narrow(struct planner *planner, struct range groups, const struct batch *sample,
                   enum filter_outcome outcome, unsigned forks);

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
      narrow(planner, gap, planner->sample, outcome_for(planner, gap, planner->sample),
             planner->forks);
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
                   enum filter_outcome outcome, unsigned forks) {
  if (outcome == NONE_PASS)
    return;
  if (outcome == UNDECIDED && forks && range_size(groups) > 1) {
    uint64_t middle = groups.start + range_size(groups) / 2;
    struct range low = {groups.start, middle}, high = {middle, groups.end};
    enum filter_outcome of_low = outcome_for(planner, low, sample),
                        of_high = outcome_for(planner, high, sample);
    forks -= of_low == UNDECIDED && of_high == UNDECIDED;
    narrow(planner, low, sample, of_low, forks);
    narrow(planner, high, sample, of_high, forks);
  } else if (outcome == ALL_OUT_OF_SCOPE || (outcome == ALL_PASS && planner->no_projections)) {
    add_piece(planner, groups, true, false);
  } else if (sample) {
    bool filter_uniform = outcome == ALL_PASS || planner->idle_filter_uniform;
    add_piece(planner, groups, filter_uniform && planner->idle_projections_uniform, true);
  } else {
    plan_by_phase(planner, groups);
  }
}

static bool formula_reads(const struct formula *formula, enum column_name first,
                          enum column_name last) {
  for (size_t i = 0; i < formula->count; i++)
    if (bytecode_reads(&formula->bytecodes[i], formula->bytecodes[i].count, first, last))
      return true;
  return false;
}

static bool uniform_when_idle(const struct projection *projection) {
  const struct bytecode *idle = projection->formula.bytecodes;
  const struct node *root = projection->formula.root;
  if (projection->need == NEED_EXTREMES && root->kind == NODE_COLUMN &&
      root->column == COLUMN_THREAD)
    return true;
  if (projection->need == NEED_SCOPE && !idle->missing)
    return true;
  return !bytecode_reads(idle, projection->need == NEED_SCOPE ? idle->status_count : idle->count,
                         COLUMN_THREAD, COLUMN_FLAT_LID);
}

static void study_formulas(struct planner *planner) {
  const struct scan *scan = planner->scan;
  planner->no_projections = !scan->projection_count && !scan->needs_points;
  planner->idle_projections_uniform = true;
  for (size_t i = 0; i < scan->projection_count; i++)
    planner->idle_projections_uniform &= uniform_when_idle(&scan->projections[i]);
  const struct formula *filter = scan->filter;
  if (!filter)
    return;
  planner->idle_filter_uniform = uniform_when_idle(&(struct projection){*filter, NEED_VALUES});
  if (formula_reads(filter, COLUMN_THREAD, COLUMN_GID))
    planner->forks = FORKS;
  else if (formula_reads(filter, COLUMN_GROUP, COLUMN_GROUP))
    planner->forks =
        filter->count > 1 || scan->stride < MIN_UNIFORM_THREADS ? FORKS : FORKS_BY_GROUP;
}

static int compare_starts(const void *a, const void *b) {
  uint64_t x = ((const struct range *)a)->start, y = ((const struct range *)b)->start;
  return (x > y) - (x < y);
}

static enum readiness wanted_positions(const struct scan *scan, struct ranges *wanted) {
  const struct symbols *symbols = scan->request->context.symbols;
  const Hd__Selection *selection = scan->selection;
  if (!selection || !selection->n_ids) {
    ranges_add(wanted, (struct range){0, symbols->facts->groups * scan->stride});
    return READY;
  }
  if (selection->n_ids % 2)
    return problem_set(scan->request->context.problem, HD__STATUS__INVALID,
                       "thread ids come in pairs: a first id and a count");
  size_t count = selection->n_ids / 2;
  struct range *given = must(arena_array(scan->request->context.arena, count, sizeof *given));
  for (size_t i = 0; i < count; i++) {
    uint64_t first = selection->ids[2 * i], length = selection->ids[2 * i + 1];
    AWAIT(check_thread(scan->request, first));
    given[i] = (struct range){first, first + MIN(length, thread_count(symbols) - first)};
  }
  qsort(given, count, sizeof *given, compare_starts);
  for (size_t i = 0; i < count; i++)
    ranges_add(wanted, given[i]);
  return READY;
}

static void plan_positions(struct planner *planner, struct range positions) {
  uint32_t stride = planner->scan->stride;
  struct range groups = {positions.start / stride, howmany(positions.end, stride)};
  planner->wanted = positions;
  narrow(planner, groups, NULL, outcome_for(planner, groups, NULL), planner->forks);
}

/* The first partial group from `group` on, or the last of its row if that is whole. */
static uint64_t next_edge(const struct symbols *symbols, uint64_t group) {
  bool is_partial = threads_in_group(symbols, group) < symbols->facts->group_size;
  return is_partial ? group : roundup(group + 1, symbols->groups[0]) - 1;
}

/* Leaves out the ids of the threads that partial groups lack. */
static void plan_present(struct planner *planner, struct range ids) {
  const struct symbols *symbols = &planner->queries->symbols;
  uint32_t stride = planner->scan->stride;
  while (ids.start < ids.end) {
    uint64_t edge = next_edge(symbols, ids.start / stride);
    uint64_t end = MIN(ids.end, edge * stride + threads_in_group(symbols, edge));
    if (ids.start < end)
      plan_positions(planner, (struct range){ids.start, end});
    ids.start = (edge + 1) * stride;
  }
}

enum readiness plan_scan(const struct scan *scan, struct bytes *pieces) {
  struct queries *queries = scan->request->queries;
  struct ranges wanted = {0};
  AWAIT(wanted_positions(scan, &wanted));
  struct planner planner = {scan, queries, pieces,
                            .sample = batch_create(queries->debuggee, &queries->symbols)};
  study_formulas(&planner);
  bool has_gaps = queries->symbols.has_partial_groups && !scan->padded;
  for (size_t i = 0; i < wanted.count; i++)
    (has_gaps ? plan_present : plan_positions)(&planner, wanted.items[i]);
  free(planner.sample);
  ranges_clear(&wanted);
  if (planner.idle_threads <= MAX_IDLE_THREADS)
    return READY;
  return problem_set(
      scan->request->context.problem, HD__STATUS__LIMIT,
      "this needs a look at each of %" PRIu64
      " threads whose groups are not active, and the limit is %lu; "
      "start the filter with a test of $state, $line or $stopped, or with a range of $thread",
      planner.idle_threads, MAX_IDLE_THREADS);
}
