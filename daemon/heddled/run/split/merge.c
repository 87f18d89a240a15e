#include "daemon/heddled/run/split/merge.h"

#include "proto/base/alloc.h"
#include "proto/transport/memfd.h"

#include <sys/param.h>

static struct target *find_target(const struct merge *merge, const struct use *use) {
  for (size_t i = 0; i < merge->count; i++)
    if (merge->targets[i].allocation == use->buffer->allocation)
      return &merge->targets[i];
  return NULL;
}

static struct range hull(struct range a, struct range b) {
  return (struct range){MIN(a.start, b.start), MAX(a.end, b.end)};
}

enum readiness merge_create(struct merge *merge, const struct uses *uses, struct problem *problem) {
  *merge = (struct merge){.targets = xalloc(uses->count, sizeof *merge->targets)};
  FOR_EACH_USE (use, uses)
    if (use->writes && !find_target(merge, use))
      merge->targets[merge->count++] =
          (struct target){use->buffer->allocation, use->range, use->range, use->write_unit, -1};
  FOR_EACH_USE (use, uses) {
    struct target *target = find_target(merge, use);
    if (target)
      target->used = hull(target->used, use->range);
    if (target && use->writes) {
      target->written = hull(target->written, use->range);
      target->unit = MIN(target->unit, use->write_unit);
    }
  }
  for (size_t i = 0; i < merge->count; i++) {
    merge->targets[i].delta = memfd_create_sealed(range_size(merge->targets[i].written));
    if (merge->targets[i].delta < 0)
      return problem_set(problem, HD__STATUS__SYSTEM, "cannot make a buffer to merge in: %m");
  }
  return READY;
}

void merge_free(struct merge *merge) {
  for (size_t i = 0; i < merge->count; i++)
    helpers_close_when_sent(merge->targets[i].delta);
  free(merge->targets);
  *merge = (struct merge){0};
}

struct private_copy *merge_attach(const struct merge *merge, struct worker *worker,
                                  struct trace_tag tag) {
  struct private_copy *copies = xalloc(merge->count, sizeof *copies);
  for (size_t i = 0; i < merge->count; i++) {
    const struct target *target = &merge->targets[i];
    struct allocation *allocation = target->allocation;
    copies[i].memory = worker_attach(worker, allocation->memfd, allocation->bytes, false);
    copies[i].delta = worker_attach(worker, target->delta, range_size(target->written), true);
    allocation_upload(allocation, worker, copies[i].memory, target->used, tag);
  }
  return copies;
}

void merge_detach(const struct merge *merge, struct private_copy *copies, struct worker *worker) {
  for (size_t i = 0; copies && worker && i < merge->count; i++) {
    worker_detach(worker, copies[i].memory);
    worker_detach(worker, copies[i].delta);
  }
  free(copies);
}

uint64_t merge_memory(const struct merge *merge, const struct private_copy *copies,
                      const struct use *use) {
  const struct target *target = copies ? find_target(merge, use) : NULL;
  return target ? copies[target - merge->targets].memory : 0;
}

void merge_send(const struct merge *merge, const struct private_copy *copies,
                struct command *command, struct worker *worker, bool apply,
                operation_callback *done, void *context) {
  for (size_t i = 0; i < merge->count; i++) {
    struct range written = merge->targets[i].written;
    Hd__Merge message = HD__MERGE__INIT;
    message.memory = copies[i].memory;
    message.delta = copies[i].delta;
    message.offset = written.start;
    message.bytes = range_size(written);
    message.unit = merge->targets[i].unit;
    Hd__Order order =
        apply ? (Hd__Order)ORDER(APPLY, apply, &message) : (Hd__Order)ORDER(FOLD, fold, &message);
    worker_send(worker, &order, done, context);
    worker_trace(worker, command_tag(command), HD__SPAN__KIND__MERGE, written);
  }
}
