#include "daemon/heddled/buffers/copies.h"

#include "daemon/heddled/clients/user.h"
#include "daemon/heddled/devices/worker.h"

#include <inttypes.h>
#include <sys/param.h>
#include <utlist.h>

static uint64_t copies_bytes(const struct user *user) {
  uint64_t bytes = 0;
  for (uint32_t id = 0; id < device_count; id++)
    for (const struct worker *worker = devices[id].workers; worker; worker = worker->next)
      bytes += worker->user == user ? worker->copy_bytes : 0;
  return bytes;
}

uint64_t user_memory_used(const struct user *user) {
  return user->buffer_bytes + copies_bytes(user) + user->state_bytes;
}

uint64_t user_memory_free(const struct user *user) {
  uint64_t limit = user_limits(user)->memory_bytes;
  return limit - MIN(limit, user_memory_used(user));
}

/* A command that has yet to begin does not need its buffers' copies in workers other than its own.
 * A pinned worker may be one of its own too. */
static bool is_idle(const struct replica *replica, const struct uses *uses,
                    const struct worker *own_worker) {

  unsigned own = 0;
  if (!uses->begun && replica->worker != own_worker && !replica->worker->pins)
    FOR_EACH_USE (use, uses)
      own += use->buffer->allocation == replica->allocation;
  return replica->allocation->users == own;
}

/* Returns the bytes that are still lacking. */
static uint64_t evict_from(struct worker *worker, uint64_t lacking, const struct uses *uses,
                           const struct worker *own_worker) {
  struct replica *replica;
  struct replica *next;
  DL_FOREACH_SAFE2 (worker->replicas, replica, next, worker_next) {
    if (!lacking)
      break;
    /* A download behind a kernel would be lost if that kernel had to be ended. */
    bool may_save = !worker->turns && !worker_is_ending(worker);
    if (!is_idle(replica, uses, own_worker) ||
        (replica_dirty(replica) && !(may_save && replica_write_back(replica))))
      continue;
    lacking -= MIN(lacking, replica->allocation->bytes);
    replica_drop(replica);
  }
  return lacking;
}

/* Returns NOT_YET if there is no room, but a worker that holds copies is still busy. */
static enum readiness make_room(struct user *user, uint64_t bytes, const struct uses *uses,
                                const struct worker *own_worker) {
  uint64_t limit = user_limits(user)->memory_bytes;
  uint64_t wanted = limit == NO_LIMIT ? 0 : user_memory_used(user) + bytes;
  uint64_t lacking = wanted > limit ? wanted - limit : 0;
  bool busy = false;
  for (uint32_t id = 0; lacking && id < device_count; id++) {
    struct worker *worker;
    DL_FOREACH (devices[id].workers, worker) {
      if (worker->user != user || !worker->copy_bytes)
        continue;
      lacking = evict_from(worker, lacking, uses, own_worker);
      busy |= worker_has_operations(worker) || worker_is_ending(worker);
    }
  }
  return !lacking ? READY : busy ? NOT_YET : FAILED;
}

bool copies_make_room(struct user *user, uint64_t bytes) {
  return make_room(user, bytes, &(struct uses){0}, NULL) == READY;
}

static bool is_written(const struct uses *uses, const struct allocation *allocation) {
  FOR_EACH_USE (use, uses)
    if (use->writes && use->buffer->allocation == allocation)
      return true;
  return false;
}

static bool is_first_of_its_allocation(const struct uses *uses, const struct use *use) {
  const struct use *first = uses->items;
  while (!first->buffer || first->buffer->allocation != use->buffer->allocation)
    first++;
  return first == use;
}

enum readiness copies_reserve(const struct uses *uses, struct worker *worker,
                              uint64_t *private_bytes, struct problem *problem) {
  uint64_t in_private = 0;
  uint64_t in_replicas = 0;
  FOR_EACH_USE (use, uses) {
    const struct allocation *allocation = use->buffer->allocation;
    if (private_bytes && is_written(uses, allocation))
      in_private += is_first_of_its_allocation(uses, use) ? allocation->bytes : 0;
    else if (!worker->device->in_place && !replica_find(allocation, worker))
      in_replicas += is_first_of_its_allocation(uses, use) ? allocation->bytes : 0;
  }
  uint64_t bytes = in_private + in_replicas;
  enum readiness room = bytes ? make_room(worker->user, bytes, uses, worker) : READY;
  if (room == FAILED)
    return problem_set(problem, HD__STATUS__LIMIT,
                       "copies of %" PRIu64 " bytes on device %u pass your limit of %" PRIu64
                       " (memory), of which %" PRIu64
                       " were free\n'heddle buffers' and 'heddle jobs' show what you hold",
                       bytes, worker->device->id, user_limits(worker->user)->memory_bytes,
                       user_memory_free(worker->user));
  if (room == NOT_YET || !bytes)
    return room;
  FOR_EACH_USE (use, uses)
    if (!private_bytes || !is_written(uses, use->buffer->allocation))
      replica_get(use->buffer->allocation, worker);
  worker->copy_bytes += in_private;
  if (private_bytes)
    *private_bytes += in_private;
  return READY;
}
