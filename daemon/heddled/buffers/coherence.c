#include "daemon/heddled/buffers/coherence.h"

#include "daemon/heddled/clients/user.h"
#include "daemon/heddled/devices/worker.h"
#include "proto/base/alloc.h"

#include <inttypes.h>
#include <stdlib.h>
#include <utlist.h>

static bool in_place(const struct worker *worker) {
  return !worker || worker->device->in_place;
}

/* A transfer on its way. */
struct transfer {
  struct allocation *allocation;
  struct range range;
};

static void send_transfer(struct allocation *allocation, struct worker *worker, uint64_t memory,
                          struct range range, bool upload, operation_callback *done,
                          struct trace_tag tag) {
  Hd__Transfer message = HD__TRANSFER__INIT;
  message.memory = memory;
  message.offset = range.start;
  message.bytes = range_size(range);
  message.zeros = upload && allocation->pristine;
  Hd__Order order = upload ? (Hd__Order)ORDER(UPLOAD, upload, &message)
                           : (Hd__Order)ORDER(DOWNLOAD, download, &message);
  order.failure_group = upload ? worker->failure_group : 0;
  struct transfer *transfer = NULL;
  if (done) {
    transfer = xalloc(1, sizeof *transfer);
    *transfer = (struct transfer){allocation_retain(allocation), range};
  }
  worker_send(worker, &order, done, transfer);
  if (message.zeros)
    return;
  worker_trace(worker, tag, upload ? HD__SPAN__KIND__UPLOAD : HD__SPAN__KIND__DOWNLOAD, range);
  *(upload ? &allocation->user->uploaded_bytes : &allocation->user->downloaded_bytes) +=
      message.bytes;
}

/* After a transfer that failed, the worker's bytes cannot be relied on. */
static void transfer_done(void *context, const struct outcome *outcome) {
  struct transfer *transfer = context;
  struct replica *replica = replica_find(transfer->allocation, outcome->worker);
  if (replica && outcome->kind != OPERATION_DONE)
    ranges_remove(&replica->current, transfer->range);
  allocation_drop(transfer->allocation);
  free(transfer);
}

static void download_done(void *context, const struct outcome *outcome) {
  struct transfer *transfer = context;
  transfer->allocation->fetching--;
  if (outcome->kind == OPERATION_DONE) {
    ranges_add(&transfer->allocation->on_host, transfer->range);
  } else {
    AUTO_FREE char *cause = xformat("a copy from the device failed: %.4000s", outcome->message);
    allocation_note_damage(transfer->allocation, cause);
  }
  transfer_done(context, outcome);
}

/* Sends downloads for the bytes of `wanted` that the replica has, and takes them out of it. */
static void download(struct replica *replica, struct ranges *wanted, struct trace_tag tag) {
  unsigned fetching = replica->allocation->fetching;
  for (size_t i = 0; i < wanted->count; i++) {
    struct range rest = wanted->items[i];
    for (struct range piece; ranges_next_piece(&replica->current, &rest, &piece);) {
      replica->allocation->fetching++;
      send_transfer(replica->allocation, replica->worker, replica->memory, piece, false,
                    download_done, tag);
    }
  }
  if (replica->allocation->fetching > fetching)
    worker_flush(replica->worker);
  replica_subtract(replica, wanted);
}

static enum readiness refuse_damaged(const struct use *use, struct range damaged,
                                     struct problem *problem) {
  const char *cause = use->buffer->allocation->damage;
  AUTO_FREE char *name = use->name ? xformat("buffer '%s'", use->name) : xstrdup("the buffer");
  return problem_set(problem, HD__STATUS__DAMAGED,
                     "%s is damaged: its bytes %" PRIu64 " to %" PRIu64 " were lost when %s\n"
                     "overwrite them, or make a new buffer",
                     name, damaged.start - use->buffer->range.start,
                     damaged.end - 1 - use->buffer->range.start, cause ? cause : "a job failed");
}

/* No transfer starts while the allocation is being written, so the directory is exact for each. */
static enum readiness fetch(const struct use *use, struct worker *worker, struct trace_tag tag,
                            struct problem *problem) {
  struct allocation *allocation = use->buffer->allocation;
  const struct replica *own = in_place(worker) ? NULL : replica_find(allocation, worker);
  if (allocation->fetching && use->writes)
    return NOT_YET;
  if (use->overwrites || (in_place(worker) ? ranges_cover(&allocation->on_host, use->range)
                                           : own && ranges_cover(&own->current, use->range)))
    return READY;
  if (allocation->fetching || allocation->writing)
    return NOT_YET;
  struct range damaged;
  if (allocation_find_damage(allocation, use->range, &damaged))
    return refuse_damaged(use, damaged, problem);

  struct ranges wanted = allocation_off_host(allocation, use->range);
  if (own)
    replica_subtract(own, &wanted);
  struct replica *replica;
  DL_FOREACH (allocation->replicas, replica)
    download(replica, &wanted, tag);
  ranges_clear(&wanted);
  return allocation->fetching ? NOT_YET : READY;
}

enum readiness uses_fetch(const struct uses *uses, struct worker *worker, struct trace_tag tag,
                          struct problem *problem) {
  enum readiness all = READY;
  FOR_EACH_USE (use, uses) {
    enum readiness one = fetch(use, worker, tag, problem);
    if (one == FAILED)
      return FAILED;
    all = one == READY ? all : NOT_YET;
  }
  return all;
}

uint64_t use_stage(const struct use *use, struct worker *worker, struct trace_tag tag) {
  struct replica *replica = replica_get(use->buffer->allocation, worker);
  if (in_place(worker) || use->overwrites)
    return replica->memory;
  for (struct range rest = use->range, gap; ranges_next_gap(&replica->current, &rest, &gap);) {
    send_transfer(replica->allocation, worker, replica->memory, gap, true, transfer_done, tag);
    ranges_add(&replica->current, gap);
  }
  return replica->memory;
}

void allocation_upload(struct allocation *allocation, struct worker *worker, uint64_t memory,
                       struct range range, struct trace_tag tag) {
  send_transfer(allocation, worker, memory, range, true, NULL, tag);
}

void uses_begin(struct uses *uses) {
  FOR_EACH_USE (use, uses)
    if (use->writes)
      DL_APPEND(use->buffer->allocation->writing, use);
  uses->begun = true;
}

void uses_abandon(struct uses *uses) {
  FOR_EACH_USE (use, uses)
    if (uses->begun && use->writes)
      DL_DELETE(use->buffer->allocation->writing, use);
  uses->begun = false;
}

/* Makes the bytes current in `keeper` alone, or nowhere if it is NULL. */
static void supersede(struct allocation *allocation, struct range range, struct ranges *keeper) {
  allocation->pristine = false;
  if (keeper != &allocation->on_host)
    ranges_remove(&allocation->on_host, range);
  struct replica *replica;
  DL_FOREACH (allocation->replicas, replica)
    if (keeper != &replica->current)
      ranges_remove(&replica->current, range);
  if (keeper)
    ranges_add(keeper, range);
}

void allocation_host_wrote(struct allocation *allocation, struct range range) {
  supersede(allocation, range, &allocation->on_host);
}

void allocation_lose(struct allocation *allocation, struct range range, const char *cause) {
  supersede(allocation, range, NULL);
  allocation_note_damage(allocation, cause);
}

void uses_commit(struct uses *uses, struct worker *worker) {
  FOR_EACH_USE (use, uses) {
    struct allocation *allocation = use->buffer->allocation;
    if (use->writes)
      supersede(allocation, use->range,
                in_place(worker) ? &allocation->on_host
                                 : &replica_get(allocation, worker)->current);
  }
  uses_abandon(uses);
}

void uses_damage(struct uses *uses, const char *cause) {
  FOR_EACH_USE (use, uses)
    if (use->writes)
      allocation_lose(use->buffer->allocation, use->range, cause);
  uses_abandon(uses);
}

uint64_t uses_distance(const struct uses *uses, const struct worker *worker, bool works_in_place) {
  uint64_t bytes = 0;
  FOR_EACH_USE (use, uses) {
    const struct allocation *allocation = use->buffer->allocation;
    const struct replica *replica = replica_find(allocation, worker);
    bytes += range_size(use->range);
    if (works_in_place)
      bytes -= ranges_overlap(&allocation->on_host, use->range);
    else if (replica)
      bytes -= ranges_overlap(&replica->current, use->range);
  }
  return bytes;
}

bool replica_write_back(struct replica *replica) {
  if (replica->allocation->fetching || replica->allocation->writing)
    return !replica_dirty(replica);
  struct ranges wanted = replica_dirty_bytes(replica);
  download(replica, &wanted, (struct trace_tag){0});
  ranges_clear(&wanted);
  return true;
}

/* Copies of kept buffers stay on the device, for the user's next client. */
bool replicas_write_back(struct worker *worker) {
  bool finished = true;
  struct replica *replica;
  struct replica *next;
  DL_FOREACH_SAFE2 (worker->replicas, replica, next, worker_next) {
    if (!replica_write_back(replica))
      finished = false;
    else if (!replica->allocation->outlives || !replica->current.count)
      replica_drop(replica);
  }
  return finished;
}

void replicas_lose(struct worker *worker, const char *cause) {
  struct replica *replica;
  struct replica *next;
  DL_FOREACH_SAFE2 (worker->replicas, replica, next, worker_next) {
    if (replica_dirty(replica))
      allocation_note_damage(replica->allocation, cause);
    replica_drop(replica);
  }
}
