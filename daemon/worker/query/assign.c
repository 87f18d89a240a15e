/* Answers `set`, which assigns to a variable or an element for many threads. All values are worked
 * out, and every object is found to be writable, before anything changes, so a refused assignment
 * has no effect. Where several threads set one element, the last wins. */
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
  datum value;
};

struct assignment {
  struct request *request;
  struct projection projection;
  struct bytes writes;
  uint64_t threads;
  /* Threads whose variable is the argument as it was launched, or that have no memory. */
  uint64_t unreached;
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
  struct problem *problem = assignment->request->context.problem;
  for (size_t i = 0; i < batch->count; i++) {
    datum status = results->status[i];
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
    const struct bytecode *bytecode =
        formula_bytecode(&assignment->projection.formula, batch->word[i]);
    struct write write = {batch->slot[i], batch->local[i],
                          (uint32_t)results->outputs[TARGET_OBJECT][i],
                          .size = scalar_size(bytecode->type->scalar)};
    Hd__Object__Space space = batch->symbols->map->objects[write.object]->space;
    if (space == HD__OBJECT__SPACE__CONSTANT) {
      assignment->unreached += batch_weight(batch, i);
      assignment->constant = write.object;
      continue;
    }
    for (unsigned lane = 0; lane < bytecode->type->lanes; lane++) {
      write.offset =
          results->outputs[TARGET_OFFSET][i] + (uint64_t)bytecode->target_lanes[lane] * write.size;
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

static enum readiness apply(struct request *request, const struct write *write) {
  return request->queries->debuggee->write(
      request->queries->debuggee, write->slot == NO_SLOT ? 0 : write->slot, write->local,
      write->object, write->offset, &write->value, write->size, request->context.problem);
}

/* Finds out whether each object can be written, by writing back what is there. */
static enum readiness check_writable(struct request *request, const struct write *writes,
                                     size_t count) {
  bool *tried = must(
      arena_array(request->context.arena, request->context.symbols->map->n_objects, sizeof *tried));
  for (size_t i = 0; i < count; i++) {
    struct write same = writes[i];
    if (tried[same.object])
      continue;
    tried[same.object] = true;
    memory_read((struct reader){request->queries->debuggee, same.slot, same.local},
                (struct address){same.object, same.offset}, &same.value, same.size);
    AWAIT(apply(request, &same));
  }
  return READY;
}

static enum readiness refuse(const struct assignment *assignment, const struct scan *scan) {
  struct context *context = &assignment->request->context;
  const struct formula *formula = &assignment->projection.formula;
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
    if (formula->bytecodes[i].missing)
      return diagnose(context, formula->bytecodes[i].missing->span,
                      "'%s' is out of scope for every selected thread",
                      formula->bytecodes[i].missing->text);
  return problem_set(context->problem, HD__STATUS__INVALID,
                     "nothing was set, since no selected thread is running");
}

static enum readiness assign(struct assignment *assignment, const Hd__Assign *message) {
  struct request *request = assignment->request;
  struct scan scan = {request,
                      .projections = &assignment->projection,
                      .projection_count = 1,
                      .in_one_part = true,
                      .consume = collect,
                      .consumer = assignment};
  const struct node *root;
  AWAIT(parse_one(&request->context, message->assignment, ONE_ASSIGNMENT, &root));
  AWAIT(scan_select(&scan, message->selection, false));
  AWAIT(scan_project(&scan, root, AS_ASSIGNMENT, NEED_VALUES, &assignment->projection));
  AWAIT(scan_run(&scan));
  if (request->context.problem->status)
    return FAILED;
  if (!assignment->threads)
    return refuse(assignment, &scan);

  const struct write *writes = (const struct write *)bytes_front(&assignment->writes);
  size_t count = bytes_length(&assignment->writes) / sizeof *writes;
  AWAIT(check_writable(request, writes, count));
  queries_forget(request->queries);
  for (size_t i = 0; i < count; i++)
    AWAIT(apply(request, &writes[i]));
  note_out_of_scope(request, scan.out_of_scope + assignment->unreached);
  request->answer->body_case = HD__INSPECTED__BODY_COUNT;
  request->answer->count = assignment->threads;
  return READY;
}

enum readiness answer_assign(struct request *request, const Hd__Assign *message) {
  struct assignment assignment = {.request = request};
  enum readiness result = assign(&assignment, message);
  bytes_free(&assignment.writes);
  return result;
}
