#include "daemon/heddled/buffers/allocation.h"

#include "daemon/heddled/buffers/copies.h"
#include "daemon/heddled/clients/user.h"
#include "daemon/heddled/devices/worker.h"
#include "proto/base/alloc.h"
#include "proto/messages/rules.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>
#include <utlist.h>

/* Takes over `memfd`. */
static struct allocation *allocation_create(struct user *user, int memfd, uint64_t bytes,
                                            bool pristine) {
  struct allocation *allocation = xalloc(1, sizeof *allocation);
  *allocation = (struct allocation){
      .references = 1, .user = user, .memfd = memfd, .bytes = bytes, .pristine = pristine};
  ranges_add(&allocation->on_host, (struct range){0, bytes});
  user->buffers++;
  user->buffer_bytes += bytes;
  return allocation;
}

struct allocation *allocation_retain(struct allocation *allocation) {
  if (allocation)
    allocation->references++;
  return allocation;
}

void allocation_drop(struct allocation *allocation) {
  if (!allocation || --allocation->references)
    return;
  struct replica *replica;
  struct replica *next;
  DL_FOREACH_SAFE (allocation->replicas, replica, next)
    replica_drop(replica);
  allocation->user->buffers--;
  allocation->user->buffer_bytes -= allocation->bytes;
  helpers_close_when_sent(allocation->memfd);
  ranges_clear(&allocation->on_host);
  unset_clear(&allocation->unset);
  free(allocation->damage);
  free(allocation);
}

void allocation_note_damage(struct allocation *allocation, const char *cause) {
  free(allocation->damage);
  allocation->damage = xstrdup(cause);
}

struct ranges allocation_off_host(const struct allocation *allocation, struct range range) {
  struct ranges missing = {0};
  for (struct range gap; ranges_next_gap(&allocation->on_host, &range, &gap);)
    ranges_add(&missing, gap);
  return missing;
}

void replica_subtract(const struct replica *replica, struct ranges *set) {
  struct ranges left = {0};
  for (struct range rest = {0, UINT64_MAX}, piece; ranges_next_piece(set, &rest, &piece);)
    for (struct range gap; ranges_next_gap(&replica->current, &piece, &gap);)
      ranges_add(&left, gap);
  ranges_clear(set);
  *set = left;
}

bool allocation_find_damage(const struct allocation *allocation, struct range range,
                            struct range *damaged) {
  struct ranges missing = allocation_off_host(allocation, range);
  const struct replica *replica;
  DL_FOREACH (allocation->replicas, replica)
    replica_subtract(replica, &missing);
  bool found = ranges_next_piece(&missing, &range, damaged);
  ranges_clear(&missing);
  return found;
}

struct replica *replica_find(const struct allocation *allocation, const struct worker *worker) {
  struct replica *replica;
  DL_SEARCH_SCALAR(allocation->replicas, replica, worker, worker);
  return replica;
}

struct replica *replica_get(struct allocation *allocation, struct worker *worker) {
  struct replica *replica = replica_find(allocation, worker);
  if (replica)
    return replica;
  replica = xalloc(1, sizeof *replica);
  replica->allocation = allocation;
  replica->worker = worker;
  replica->memory =
      worker_attach(worker, allocation->memfd, allocation->bytes, worker->device->in_place);
  worker->copy_bytes += worker->device->in_place ? 0 : allocation->bytes;
  DL_APPEND(allocation->replicas, replica);
  DL_APPEND2(worker->replicas, replica, worker_prev, worker_next);
  return replica;
}

bool replica_dirty(const struct replica *replica) {
  for (size_t i = 0; i < replica->current.count; i++)
    if (!ranges_cover(&replica->allocation->on_host, replica->current.items[i]))
      return true;
  return false;
}

struct ranges replica_dirty_bytes(const struct replica *replica) {
  struct ranges dirty = {0};
  for (struct range rest = {0, UINT64_MAX}, piece;
       ranges_next_piece(&replica->current, &rest, &piece);)
    for (struct range gap; ranges_next_gap(&replica->allocation->on_host, &piece, &gap);)
      ranges_add(&dirty, gap);
  return dirty;
}

void replica_drop(struct replica *replica) {
  replica->worker->copy_bytes -= replica->worker->device->in_place ? 0 : replica->allocation->bytes;
  worker_detach(replica->worker, replica->memory);
  DL_DELETE(replica->allocation->replicas, replica);
  DL_DELETE2(replica->worker->replicas, replica, worker_prev, worker_next);
  ranges_clear(&replica->current);
  free(replica);
}

struct buffer *buffer_create(struct allocation *allocation, struct range range,
                             const Hd__Layout *layout) {
  struct buffer *buffer = xalloc(1, sizeof *buffer);
  buffer->references = 1;
  buffer->allocation = allocation_retain(allocation);
  buffer->range = range;
  if (layout)
    buffer->layout = must(arena_clone(&buffer->arena, &layout->base));
  return buffer;
}

struct buffer *buffer_admit(struct user *user, int memfd, const Hd__CreateBuffer *message) {
  struct range all = {0, message->bytes};
  struct buffer *buffer = buffer_create(NULL, all, message->layout);
  if (memfd < 0) {
    buffer->refusal = "the daemon could not take a buffer, since it has too many files open";
  } else if (user->buffers >= user_limits(user)->buffers) {
    close(memfd);
    buffer->refusal = must(arena_format(&buffer->arena,
                                        "you have all the %" PRIu64
                                        " buffers that the daemon allows you (buffers)\n"
                                        "release some, or use slices of a larger one",
                                        user_limits(user)->buffers));
  } else if (!copies_make_room(user, message->bytes)) {
    close(memfd);
    buffer->refusal = must(arena_format(
        &buffer->arena,
        "a buffer of %" PRIu64 " bytes passes your limit of %" PRIu64 " (memory), of which %" PRIu64
        " were free\n'heddle buffers' and 'heddle jobs' show what you hold",
        message->bytes, user_limits(user)->memory_bytes, user_memory_free(user)));
  } else {
    buffer->allocation = allocation_create(user, memfd, message->bytes, !message->has_data);
    unset_mark(&buffer->allocation->unset, all, message->unset);
  }
  return buffer;
}

struct buffer *buffer_slice(const struct buffer *parent, struct range range,
                            const Hd__Layout *layout) {
  struct buffer *slice = buffer_create(parent->allocation, range, layout);
  if (parent->refusal)
    slice->refusal = must(arena_string(&slice->arena, parent->refusal));
  return slice;
}

struct buffer *buffer_retain(struct buffer *buffer) {
  if (buffer)
    buffer->references++;
  return buffer;
}

void buffer_drop(struct buffer *buffer) {
  if (!buffer || --buffer->references)
    return;
  allocation_drop(buffer->allocation);
  arena_free(&buffer->arena);
  free(buffer);
}
