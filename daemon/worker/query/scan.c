#include "daemon/worker/query/scan.h"

#include "daemon/worker/query/plan.h"
#include "proto/base/alloc.h"

#include <stdlib.h>
#include <sys/param.h>

enum { THREADS_PER_PART = 1 << 16 };

enum readiness scan_select(struct scan *scan, const Hd__Selection *selection, bool allow_padding) {
  struct context *context = &scan->request->context;
  const struct symbols *symbols = context->symbols;
  scan->selection = selection;
  scan->stride = symbols->facts->group_size;
  if (!selection || !selection->where[strspn(selection->where, " \t\r\n")])
    return READY;
  const struct node *root;
  AWAIT(parse_one(context, selection->where, ONE_EXPRESSION, &root));
  bool has_unused = symbols->padded_size > scan->stride || symbols->has_partial_groups;
  scan->padded = allow_padding && !selection->n_ids && has_unused &&
                 node_find(root, NODE_STRING, state_names[HD__THREAD_FACTS__STATE__UNUSED]);
  if (scan->padded)
    scan->stride = symbols->padded_size;
  struct formula *filter = must(arena_alloc(context->arena, sizeof *filter));
  AWAIT(formula_prepare(scan, root, (struct bind_options){.purpose = AS_TEST}, filter));
  scan->filter = filter;
  return READY;
}

enum readiness scan_project(const struct scan *scan, const struct node *root, enum purpose purpose,
                            enum need need, struct projection *projection) {
  projection->need = need;
  return formula_prepare(scan, root, (struct bind_options){.purpose = purpose},
                         &projection->formula);
}

struct part {
  const struct scan *scan;
  unsigned index;
  struct batch *batch;
  struct evaluator *filter;
  struct evaluator **evaluators;
  struct results *results;
  uint64_t threads;
  uint64_t out_of_scope;
  bool ended;
};

static void apply_filter(struct part *part) {
  struct batch *batch = part->batch;
  struct results results = evaluator_run(part->filter, batch);
  uint32_t passed[BATCH_THREADS];
  size_t count = 0, out_of_scope = 0;
  for (uint32_t i = 0; i < batch->count; i++) {
    passed[count] = i;
    count += results.outputs[0][i] & (results.status[i] == HAS_VALUE);
    out_of_scope += results.status[i] == OUT_OF_SCOPE;
  }
  part->out_of_scope += out_of_scope + (results.status[0] == OUT_OF_SCOPE ? batch->extra : 0);
  if (count < batch->count)
    batch_gather(batch, batch, passed, count);
}

static void evaluate_projections(struct part *part) {
  const struct batch *batch = part->batch;
  bool missing[BATCH_THREADS] = {0}, any = false;
  for (size_t d = 0; d < part->scan->projection_count; d++) {
    const datum *status = (part->results[d] = evaluator_run(part->evaluators[d], batch)).status;
    any |= status != zero_column;
    for (size_t i = 0; status != zero_column && i < batch->count; i++)
      missing[i] |= status[i] == OUT_OF_SCOPE;
  }
  uint64_t count = missing[0] ? batch->extra : 0;
  for (size_t i = 0; any && i < batch->count; i++)
    count += missing[i];
  part->out_of_scope += count;
}

/* Handles the batch's threads, and empties it. */
static void flush(struct part *part) {
  struct batch *batch = part->batch;
  if (batch->count && part->filter)
    apply_filter(part);
  if (batch->count) {
    part->threads += batch->count + batch->extra;
    evaluate_projections(part);
    part->ended |= !part->scan->consume(part->scan->consumer, part->index, batch, part->results);
  }
  batch->count = batch->extra = 0;
}

static void scan_piece(struct part *part, struct piece piece) {
  struct range positions = piece.positions;
  uint32_t stride = part->scan->stride;
  if (piece.uniform) {
    flush(part);
    batch_fill(part->batch, stride, &(struct range){positions.start, positions.start + 1});
    batch_fill(part->batch, stride, &(struct range){positions.end - 1, positions.end});
    part->batch->extra = range_size(positions) - 2;
    flush(part);
    return;
  }
  while (range_size(positions) && !part->ended) {
    batch_fill(part->batch, stride, &positions);
    if (part->batch->count == BATCH_THREADS)
      flush(part);
  }
}

struct work {
  const struct scan *scan;
  const struct piece *pieces;
  size_t piece_count;
  uint64_t cost;
  unsigned part_count;
  uint64_t threads[MAX_PARALLEL_PARTS];
  uint64_t out_of_scope[MAX_PARALLEL_PARTS];
};

static uint64_t piece_cost(const struct piece *piece) {
  return piece->uniform ? 1 : range_size(piece->positions);
}

static void scan_share(struct part *part, const struct work *work) {
  struct range share = {work->cost * part->index / work->part_count,
                        work->cost * (part->index + 1) / work->part_count};
  uint64_t start = 0;
  for (size_t i = 0; i < work->piece_count && start < share.end && !part->ended; i++) {
    struct piece piece = work->pieces[i];
    uint64_t end = start + piece_cost(&piece);
    if (end > share.start) {
      piece.positions.start += MAX(start, share.start) - start;
      piece.positions.end -= end - MIN(end, share.end);
      scan_piece(part, piece);
    }
    start = end;
  }
  flush(part);
}

static void run_part(void *context, unsigned index) {
  struct work *work = context;
  const struct scan *scan = work->scan;
  struct queries *queries = scan->request->queries;
  struct part part = {scan,
                      index,
                      batch_create(queries->debuggee, &queries->symbols),
                      scan->filter ? evaluator_create(scan->filter, false) : NULL,
                      xalloc(scan->projection_count, sizeof *part.evaluators),
                      .results = xalloc(scan->projection_count, sizeof *part.results)};
  for (size_t d = 0; d < scan->projection_count; d++)
    part.evaluators[d] =
        evaluator_create(&scan->projections[d].formula, scan->projections[d].need == NEED_SCOPE);
  scan_share(&part, work);
  work->threads[index] = part.threads;
  work->out_of_scope[index] = part.out_of_scope;
  for (size_t d = 0; d < scan->projection_count; d++)
    evaluator_free(part.evaluators[d]);
  evaluator_free(part.filter);
  free(part.evaluators);
  free(part.results);
  free(part.batch);
}

enum readiness scan_run(struct scan *scan) {
  struct bytes pieces = {0};
  enum readiness result = plan_scan(scan, &pieces);
  struct work work = {scan, (const struct piece *)bytes_front(&pieces),
                      .piece_count = bytes_length(&pieces) / sizeof(struct piece)};
  for (size_t i = 0; i < work.piece_count; i++)
    work.cost += piece_cost(&work.pieces[i]);
  work.part_count =
      (unsigned)MIN(1 + work.cost / THREADS_PER_PART, scan->in_one_part ? 1 : MAX_PARALLEL_PARTS);
  if (result == READY)
    parallel_run(work.part_count, run_part, &work);
  scan->threads = scan->out_of_scope = 0;
  for (unsigned i = 0; i < work.part_count; i++) {
    scan->threads += work.threads[i];
    scan->out_of_scope += work.out_of_scope[i];
  }
  bytes_free(&pieces);
  return result;
}
