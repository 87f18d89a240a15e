/* Setting a variable or an element for many threads. All values are worked out, and every object is
 * found to be writable, before anything changes. Where threads set one element, the last wins. */
#include "daemon/worker/query/scan.h"

#include "daemon/worker/query/format.h"
#include "proto/base/alloc.h"

#include <inttypes.h>
#include <sys/param.h>

struct write {
  uint32_t slot;
  uint32_t local;
  uint32_t object;
  uint32_t size;
  uint64_t offset;
  cell value;
};

struct assignment {
  struct inquiry *inquiry;
  struct demand demand;
  struct bytes writes;
  uint64_t threads;
  uint64_t
      unreached;     /* their variable is the argument as it was launched, or they have no memory */
  uint32_t constant; /* the object of one of the first kind, or 0 */
};

static void add_write(struct assignment *assignment, struct write write, Hd__Object__Space space) {
  struct bytes *writes = &assignment->writes;
  if (space != HD__OBJECT__SPACE__PRIVATE && bytes_length(writes)) {
    struct write *last = (struct write *)(writes->data + writes->end) - 1;
    if (last->object == write.object && last->offset == write.offset && last->size == write.size &&
        (space != HD__OBJECT__SPACE__LOCAL || last->slot == write.slot))
      writes->end -= sizeof write;
  }
  must_succeed(bytes_append(writes, &write, sizeof write));
}

static bool collect(void *consumer, unsigned part, const struct batch *batch,
                    const struct results *results) {
  (void)part;
  struct assignment *assignment = consumer;
  struct problem *problem = assignment->inquiry->context.problem;
  for (size_t i = 0; i < batch->count; i++) {
    cell status = results->status[i];
    if (status > LAST_EMPTY) {
      problem_set(problem, HD__STATUS__INVALID,
                  "nothing was set, since it fails for thread %" PRIu64 ": %s",
                  batch_thread(batch, i), status_text(status));
      return false;
    }
    if (status) {
      assignment->unreached += status == OUT_OF_SCOPE ? 0 : batch_weight(batch, i);
      continue;
    }
    const struct routine *routine = formula_routine(&assignment->demand.formula, batch->word[i]);
    struct write write = {batch->slot[i], batch->local[i],
                          (uint32_t)results->outputs[TARGET_OBJECT][i],
                          .size = scalar_size(routine->type->scalar)};
    Hd__Object__Space space = batch->symbols->map->objects[write.object]->space;
    if (space == HD__OBJECT__SPACE__CONSTANT) {
      assignment->unreached += batch_weight(batch, i);
      assignment->constant = write.object;
      continue;
    }
    for (unsigned lane = 0; lane < routine->type->lanes; lane++) {
      write.offset =
          results->outputs[TARGET_OFFSET][i] + (uint64_t)routine->target_lanes[lane] * write.size;
      write.value = results->outputs[lane][i];
      add_write(assignment, write, space);
    }
    assignment->threads += batch_weight(batch, i);
  }
  if (bytes_length(&assignment->writes) > MAX_RECORDS * sizeof(struct write))
    problem_set(problem, HD__STATUS__LIMIT,
                "at most %lu values can be set at once; narrow the filter", MAX_RECORDS);
  return !problem->status;
}

static enum readiness apply(struct inquiry *inquiry, const struct write *write) {
  return inquiry->queries->debuggee->write(
      inquiry->queries->debuggee, write->slot == NO_SLOT ? 0 : write->slot, write->local,
      write->object, write->offset, &write->value, write->size, inquiry->context.problem);
}

/* Writes back what is there, once for each object. */
static enum readiness rehearse(struct inquiry *inquiry, const struct write *writes, size_t count) {
  bool *tried = must(
      arena_array(inquiry->context.arena, inquiry->context.symbols->map->n_objects, sizeof *tried));
  for (size_t i = 0; i < count; i++) {
    struct write same = writes[i];
    if (tried[same.object])
      continue;
    tried[same.object] = true;
    memory_read((struct reader){inquiry->queries->debuggee, same.slot, same.local},
                (struct address){same.object, same.offset}, &same.value, same.size);
    AWAIT(apply(inquiry, &same));
  }
  return READY;
}

static enum readiness refuse(const struct assignment *assignment, const struct scan *scan) {
  struct context *context = &assignment->inquiry->context;
  const struct formula *formula = &assignment->demand.formula;
  if (!scan->threads)
    return problem_set(context->problem, HD__STATUS__NOT_FOUND,
                       "nothing was set, since no thread is selected");
  if (assignment->constant)
    return problem_set(
        context->problem, HD__STATUS__INVALID,
        "'%s' cannot be set: it is a constant, or an argument of threads that are not running",
        object_name(context->symbols->map->objects[assignment->constant]));
  /* What is missing at the last points is the likeliest to be missing for running threads. */
  for (size_t i = formula->count; !assignment->unreached && i--;)
    if (formula->routines[i].missing)
      return blame(context, formula->routines[i].missing->span,
                   "'%s' is out of scope for every selected thread",
                   formula->routines[i].missing->text);
  return problem_set(context->problem, HD__STATUS__INVALID,
                     "nothing was set, since no selected thread is running");
}

static enum readiness assign(struct assignment *assignment, const Hd__Assign *request) {
  struct inquiry *inquiry = assignment->inquiry;
  struct scan scan = {inquiry,
                      .demands = &assignment->demand,
                      .demand_count = 1,
                      .in_one_part = true,
                      .consume = collect,
                      .consumer = assignment};
  const struct node *root;
  AWAIT(parse_one(&inquiry->context, request->assignment, ONE_ASSIGNMENT, &root));
  AWAIT(scan_select(&scan, request->selection, false));
  AWAIT(scan_demand(&scan, root, AS_ASSIGNMENT, NEED_VALUES, &assignment->demand));
  AWAIT(scan_run(&scan));
  if (inquiry->context.problem->status)
    return FAILED;
  if (!assignment->threads)
    return refuse(assignment, &scan);

  const struct write *writes = (const struct write *)bytes_front(&assignment->writes);
  size_t count = bytes_length(&assignment->writes) / sizeof *writes;
  AWAIT(rehearse(inquiry, writes, count));
  queries_forget(inquiry->queries);
  for (size_t i = 0; i < count; i++)
    AWAIT(apply(inquiry, &writes[i]));
  note_out_of_scope(inquiry, scan.out_of_scope + assignment->unreached);
  inquiry->answer->body_case = HD__INSPECTED__BODY_COUNT;
  inquiry->answer->count = assignment->threads;
  return READY;
}

enum readiness answer_assign(struct inquiry *inquiry, const Hd__Assign *request) {
  struct assignment assignment = {.inquiry = inquiry};
  enum readiness result = assign(&assignment, request);
  bytes_free(&assignment.writes);
  return result;
}
