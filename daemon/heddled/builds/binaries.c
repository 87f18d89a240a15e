#include "daemon/heddled/builds/binaries.h"

#include "daemon/heddled/builds/driver_input.h"
#include "daemon/heddled/builds/limits.h"
#include "daemon/heddled/clients/user.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"

#include <sys/resource.h>
#include <uthash.h>

/* Longer than the gaps between the commands of a script. */
#define QUIET_TIME (3 * SECOND)

enum { MAX_OWED = 1024, LOWEST_PRIORITY = 19 };

struct owed {
  struct key key;
  struct user *user;
  struct device *device;
  UT_hash_handle hh;
};

static struct owed *owed_binaries; /* by key, oldest first */

/* One binary is fetched at a time. */
static struct {
  struct owed *owed; /* NULL between two */
  struct arena arena;
  Hd__CacheEntry *entry;
  struct helper helper;
  bool running;
  bool interrupted;
  struct build_limits limits;
} fetch;

bool binaries_are_cheap(const struct device *device) {
  return !equal(device->info->platform, "Portable Computing Language");
}

void binaries_fetch_later(struct user *user, struct device *device, const struct key *key,
                          const Hd__CacheEntry *entry) {
  struct owed *owed;
  HASH_FIND(hh, owed_binaries, key, sizeof *key, owed);
  if (owed || entry->binary.len || binaries_are_cheap(device) ||
      (entry->linking && entry->linking->compile_only) || HASH_COUNT(owed_binaries) >= MAX_OWED)
    return;
  owed = xalloc(1, sizeof *owed);
  *owed = (struct owed){.key = *key, .user = user, .device = device};
  HASH_ADD(hh, owed_binaries, key, sizeof *key, owed);
}

/* Only a fetch that was interrupted is tried again. */
static void end_fetch(void) {
  if (!fetch.interrupted) {
    HASH_DEL(owed_binaries, fetch.owed);
    free(fetch.owed);
  }
  arena_free(&fetch.arena);
  memset(&fetch, 0, sizeof fetch);
  loop_again();
}

static bool received(struct helper *helper, void *any) {
  const Hd__FromWorker *message = any;
  if (message->body_case == HD__FROM_WORKER__BODY_READY)
    return true;
  const Hd__Loaded *loaded =
      message->body_case == HD__FROM_WORKER__BODY_OUTCOMES ? message->outcomes->loaded : NULL;
  if (loaded && loaded->binary.len && !helper->killed) {
    Hd__CacheEntry complete = *fetch.entry;
    complete.binary = loaded->binary;
    cache_insert(&fetch.owed->user->cache, &fetch.owed->key, &complete);
  }
  helper_kill(helper);
  return true;
}

static void exited(struct helper *helper, int wait_status) {
  (void)helper;
  (void)wait_status;
  end_fetch();
}

static void looked_up(void *context, Hd__CacheEntry *entry) {
  static const struct helper_class class = {WORKER_PROGRAM, &hd__from_worker__descriptor, received,
                                            NULL, exited};
  struct cache *cache = context;
  fetch.entry = entry;
  fetch.running = entry && !entry->binary.len && !fetch.interrupted && cache_refresh(cache) &&
                  helper_start(&fetch.helper, &class, (const char *[]){NULL, NULL});
  if (!fetch.running) {
    end_fetch();
    return;
  }
  /* It waits for its first order before it starts any thread, so they all inherit this. */
  setpriority(PRIO_PROCESS, (id_t)fetch.helper.pid, LOWEST_PRIORITY);
  worker_send_start(&fetch.helper, fetch.owed->device, cache->driver_directory);
  Hd__Load load = driver_load(entry, 0);
  load.wants_binary = true;
  helper_send(&fetch.helper, &((Hd__Order)ORDER(LOAD, load, &load)).base, -1);
}

static bool is_quiet(void) {
  for (const struct user *user = users_first(); user; user = user->next)
    if (user->clients || user->jobs_queued || user->jobs_running)
      return false;
  return true;
}

static void watch_fetch(bool quiet) {
  struct problem problem = {0};
  limits_enforce_time(&fetch.limits, fetch.owed->user, &problem);
  fetch.interrupted |= !quiet;
  if (fetch.running && (fetch.interrupted || problem.status))
    helper_kill(&fetch.helper);
  problem_clear(&problem);
}

void binaries_advance(void) {
  static uint64_t quiet_since;
  bool quiet = owed_binaries && is_quiet();
  quiet_since = !quiet ? 0 : quiet_since ? quiet_since : loop_now;
  if (fetch.owed) {
    watch_fetch(quiet);
  } else if (quiet && loop_due(quiet_since + QUIET_TIME)) {
    struct cache *cache = &owed_binaries->user->cache;
    fetch.owed = owed_binaries;
    cache_lookup(cache, &fetch.owed->key, &fetch.arena, looked_up, cache);
  }
}

void binaries_abandon(void) {
  fetch.interrupted = true;
}
