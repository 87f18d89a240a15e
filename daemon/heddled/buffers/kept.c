#include "daemon/heddled/buffers/kept.h"

#include "daemon/heddled/clients/user.h"
#include "daemon/heddled/devices/worker.h"
#include "proto/base/alloc.h"

#include <uthash.h>
#include <utlist.h>

struct kept {
  char *label;
  struct buffer *buffer;
  uint64_t used_at;
  UT_hash_handle hh;
};

bool kept_put(struct user *user, const char *label, struct buffer *buffer,
              struct problem *problem) {
  struct kept *kept;
  HASH_FIND_STR(user->kept, label, kept);
  if (!kept && HASH_COUNT(user->kept) >= MAX_KEPT_BUFFERS) {
    problem_set(problem, HD__STATUS__LIMIT, "cannot keep '%s': a user can keep %d buffers", label,
                MAX_KEPT_BUFFERS);
    return false;
  }
  if (!kept) {
    kept = xalloc(1, sizeof *kept);
    kept->label = xstrdup(label);
    HASH_ADD_STR(user->kept, label, kept);
  }
  buffer->allocation->outlives = true;
  buffer_retain(buffer);
  buffer_drop(kept->buffer);
  kept->buffer = buffer;
  kept->used_at = loop_now;
  user_expects_expiry(user, loop_now + user_limits(user)->kept_ns);
  return true;
}

static struct kept *find(struct user *user, const char *label, struct problem *problem) {
  struct kept *kept;
  HASH_FIND_STR(user->kept, label, kept);
  if (!kept)
    problem_set(problem, HD__STATUS__NOT_FOUND, "no buffer is kept under the label '%.100s'",
                label);
  return kept;
}

struct buffer *kept_find(struct user *user, const char *label, struct problem *problem) {
  struct kept *kept = find(user, label, problem);
  if (!kept)
    return NULL;
  kept->used_at = loop_now;
  return kept->buffer;
}

static void discard(struct user *user, struct kept *kept) {
  HASH_DEL(user->kept, kept); // NOLINT(clang-analyzer-unix.Malloc)
  buffer_drop(kept->buffer);
  free(kept->label);
  free(kept);
}

void kept_remove(struct user *user, const char *label, struct problem *problem) {
  struct kept *kept = find(user, label, problem);
  if (kept)
    discard(user, kept);
}

void kept_expire(struct user *user) {
  struct kept *kept;
  struct kept *next;
  HASH_ITER (hh, user->kept, kept, next) {
    uint64_t expires_at = kept->used_at + user_limits(user)->kept_ns;
    if (expires_at <= loop_now)
      discard(user, kept);
    else
      user_expects_expiry(user, expires_at);
  }
}

static Hd__Kept *describe(const struct kept *kept, struct arena *arena) {
  const struct buffer *buffer = kept->buffer;
  const struct allocation *allocation = buffer->allocation;
  Hd__Kept *item = must(arena_alloc(arena, sizeof *item));
  hd__kept__init(item);
  item->label = kept->label;
  item->layout = buffer->layout;
  item->bytes = range_size(buffer->range);
  item->on_host = ranges_cover(&allocation->on_host, buffer->range);
  struct range damaged;
  item->damaged =
      !allocation->fetching && allocation_find_damage(allocation, buffer->range, &damaged);

  bool held[MAX_DEVICES] = {false};
  const struct replica *replica;
  DL_FOREACH (allocation->replicas, replica)
    held[replica->worker->device->id] |= ranges_cover(&replica->current, buffer->range);
  item->devices = must(arena_array(arena, device_count, sizeof *item->devices));
  for (uint32_t id = 0; id < device_count; id++)
    if (held[id])
      item->devices[item->n_devices++] = id;
  return item;
}

static int by_label(const struct kept *a, const struct kept *b) {
  return strcmp(a->label, b->label);
}

Hd__KeptList *kept_describe(struct user *user, struct arena *arena) {
  Hd__KeptList *list = must(arena_alloc(arena, sizeof *list));
  hd__kept_list__init(list);
  list->items = must(arena_array(arena, HASH_COUNT(user->kept), sizeof(Hd__Kept *)));
  HASH_SORT(user->kept, by_label);
  for (const struct kept *kept = user->kept; kept; kept = kept->hh.next)
    list->items[list->n_items++] = describe(kept, arena);
  return list;
}
