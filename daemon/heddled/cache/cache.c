#include "daemon/heddled/cache/cache.h"

#include "daemon/heddled/config/config.h"
#include "daemon/heddled/loop/log.h"
#include "daemon/heddled/loop/offload.h"
#include "proto/base/alloc.h"

#include <stdlib.h>
#include <uthash.h>
#include <utlist.h>

struct asker {
  cache_described *described;
  void *context;
  struct asker *prev, *next;
};

struct suspect {
  uint64_t program;
  UT_hash_handle hh;
};

struct errand {
  struct offload offload;
  struct cache *cache;
  uint64_t limit_bytes;
  struct key key;
  struct arena own_arena;
  struct arena *arena;
  Hd__CacheEntry *entry;
  ProtobufCBinaryData packed;
  Hd__CacheState state;
  struct asker *askers;
  char *scratch;
  cache_found *found;
  cache_cleared *cleared;
  void *context;
};

static void finish(struct offload *offload) {
  struct errand *errand = CONTAINER_OF(offload, struct errand, offload);
  /* Only a hit is sure to have left the drivers' directory alone. */
  if (!errand->scratch && !errand->entry)
    cache_refresh(errand->cache);
  if (errand->found)
    errand->found(errand->context, errand->entry);
  if (errand->cleared)
    errand->cleared(errand->context);
  arena_free(&errand->own_arena);
  free(errand->scratch);
  free(errand);
}

static struct errand *errand_new(struct cache *cache, void (*work)(struct offload *)) {
  struct errand *errand = xalloc(1, sizeof *errand);
  errand->offload = (struct offload){.uid = cache->uid, .work = work, .done = finish};
  errand->cache = cache;
  errand->limit_bytes = config_limits(cache->uid)->cache_bytes;
  return errand;
}

static void look_up(struct offload *offload) {
  struct errand *errand = CONTAINER_OF(offload, struct errand, offload);
  errand->entry = store_read(errand->cache->directory, &errand->key, errand->arena);
}

void cache_lookup(struct cache *cache, const struct key *key, struct arena *arena,
                  cache_found *found, void *context) {
  struct errand *errand = errand_new(cache, look_up);
  errand->key = *key;
  errand->arena = arena;
  errand->found = found;
  errand->context = context;
  offload_start(&errand->offload);
}

static void insert_and_trim(struct offload *offload) {
  struct errand *errand = CONTAINER_OF(offload, struct errand, offload);
  const char *directory = errand->cache->directory;
  if (errand->packed.len &&
      !store_write(directory, &errand->key, errand->packed.data, errand->packed.len))
    log_line("cannot write to the cache in %s: %m", directory);
  store_trim(directory, errand->limit_bytes);
}

void cache_insert(struct cache *cache, const struct key *key, const Hd__CacheEntry *entry) {
  struct errand *errand = errand_new(cache, insert_and_trim);
  errand->key = *key;
  errand->packed.data =
      must(arena_alloc(&errand->own_arena, hd__cache_entry__get_packed_size(entry)));
  errand->packed.len = hd__cache_entry__pack(entry, errand->packed.data);
  offload_start(&errand->offload);
}

void cache_trim(struct cache *cache) {
  offload_start(&errand_new(cache, insert_and_trim)->offload);
}

void cache_clear(struct cache *cache, cache_cleared *cleared, void *context) {
  struct errand *errand = errand_new(cache, insert_and_trim);
  errand->limit_bytes = 0;
  errand->cleared = cleared;
  errand->context = context;
  offload_start(&errand->offload);
}

static void describe(struct offload *offload) {
  struct errand *errand = CONTAINER_OF(offload, struct errand, offload);
  hd__cache_state__init(&errand->state);
  errand->state.directory = errand->cache->directory;
  errand->state.limit_bytes = errand->limit_bytes;
  store_describe(errand->cache->directory, &errand->own_arena, &errand->state);
}

static void start_listing(struct cache *cache);

static void finish_listing(struct offload *offload) {
  struct errand *errand = CONTAINER_OF(offload, struct errand, offload);
  struct asker *asker;
  struct asker *next;
  DL_FOREACH_SAFE (errand->askers, asker, next) {
    asker->described(asker->context, &errand->state);
    free(asker);
  }
  errand->cache->listing = false;
  start_listing(errand->cache);
  finish(offload);
}

/* A listing reads every entry, so all who ask while one is under way share the next. */
static void start_listing(struct cache *cache) {
  if (cache->listing || !cache->askers)
    return;
  struct errand *errand = errand_new(cache, describe);
  errand->offload.done = finish_listing;
  errand->askers = cache->askers;
  cache->askers = NULL;
  cache->listing = true;
  offload_start(&errand->offload);
}

void cache_describe(struct cache *cache, cache_described *described, void *context) {
  struct asker *asker = xalloc(1, sizeof *asker);
  *asker = (struct asker){.described = described, .context = context};
  DL_APPEND(cache->askers, asker);
  start_listing(cache);
}

bool cache_refresh(struct cache *cache) {
  char *current = store_driver_directory(cache->directory);
  if (current) {
    free(cache->driver_directory);
    cache->driver_directory = current;
  }
  return current;
}

void cache_distrust_driver(struct cache *cache) {
  store_abandon_driver_directory(cache->directory);
  cache_refresh(cache);
}

bool cache_take_suspicion(struct cache *cache, uint64_t program) {
  struct suspect *suspect;
  HASH_FIND(hh, cache->suspects, &program, sizeof program, suspect);
  if (!suspect)
    return false;
  HASH_DEL(cache->suspects, suspect);
  free(suspect);
  return true;
}

void cache_suspect_binary(struct cache *cache, uint64_t program) {
  cache_take_suspicion(cache, program);
  struct suspect *suspect = xalloc(1, sizeof *suspect);
  suspect->program = program;
  HASH_ADD(hh, cache->suspects, program, sizeof program, suspect);
}

char *cache_make_scratch(struct cache *cache) {
  AUTO_FREE char *scratch = xformat("%s/tmp-XXXXXX", cache->directory);
  return make_directories(cache->directory) && mkdtemp(scratch) ? xstrdup(scratch) : NULL;
}

static void remove_scratch(struct offload *offload) {
  remove_tree(CONTAINER_OF(offload, struct errand, offload)->scratch);
}

void cache_discard_scratch(struct cache *cache, char *scratch) {
  struct errand *errand = errand_new(cache, remove_scratch);
  errand->scratch = scratch;
  offload_start(&errand->offload);
}
