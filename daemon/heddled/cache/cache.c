#include "daemon/heddled/cache/cache.h"

#include "daemon/heddled/config/config.h"
#include "daemon/heddled/loop/log.h"
#include "daemon/heddled/loop/offload.h"
#include "proto/base/alloc.h"

#include <stdlib.h>
#include <uthash.h>
#include <utlist.h>

struct listing_request {
  cache_described *described;
  void *context;
  struct listing_request *prev, *next;
};

struct suspect {
  uint64_t program;
  UT_hash_handle hh;
};

struct call {
  struct offload offload;
  struct cache *cache;
  uint64_t limit_bytes;
  struct key key;
  struct arena own_arena;
  struct arena *arena;
  Hd__CacheEntry *entry;
  ProtobufCBinaryData packed;
  Hd__CacheState state;
  struct listing_request *requests;
  char *scratch;
  cache_found *found;
  cache_cleared *cleared;
  void *context;
};

static void finish(struct offload *offload) {
  struct call *call = CONTAINER_OF(offload, struct call, offload);
  /* Only a hit is sure to have left the drivers' directory alone. */
  if (!call->scratch && !call->entry)
    cache_refresh(call->cache);
  if (call->found)
    call->found(call->context, call->entry);
  if (call->cleared)
    call->cleared(call->context);
  arena_free(&call->own_arena);
  free(call->scratch);
  free(call);
}

static struct call *call_new(struct cache *cache, void (*work)(struct offload *)) {
  struct call *call = xalloc(1, sizeof *call);
  call->offload = (struct offload){.uid = cache->uid, .work = work, .done = finish};
  call->cache = cache;
  call->limit_bytes = config_limits(cache->uid)->cache_bytes;
  return call;
}

static void look_up(struct offload *offload) {
  struct call *call = CONTAINER_OF(offload, struct call, offload);
  call->entry = store_read(call->cache->directory, &call->key, call->arena);
}

void cache_lookup(struct cache *cache, const struct key *key, struct arena *arena,
                  cache_found *found, void *context) {
  struct call *call = call_new(cache, look_up);
  call->key = *key;
  call->arena = arena;
  call->found = found;
  call->context = context;
  offload_start(&call->offload);
}

static void insert_and_trim(struct offload *offload) {
  struct call *call = CONTAINER_OF(offload, struct call, offload);
  const char *directory = call->cache->directory;
  if (call->packed.len && !store_write(directory, &call->key, call->packed.data, call->packed.len))
    log_line("cannot write to the cache in %s: %m", directory);
  store_trim(directory, call->limit_bytes);
}

void cache_insert(struct cache *cache, const struct key *key, const Hd__CacheEntry *entry) {
  struct call *call = call_new(cache, insert_and_trim);
  call->key = *key;
  call->packed.data = must(arena_alloc(&call->own_arena, hd__cache_entry__get_packed_size(entry)));
  call->packed.len = hd__cache_entry__pack(entry, call->packed.data);
  offload_start(&call->offload);
}

void cache_trim(struct cache *cache) {
  offload_start(&call_new(cache, insert_and_trim)->offload);
}

void cache_clear(struct cache *cache, cache_cleared *cleared, void *context) {
  struct call *call = call_new(cache, insert_and_trim);
  call->limit_bytes = 0;
  call->cleared = cleared;
  call->context = context;
  offload_start(&call->offload);
}

static void describe(struct offload *offload) {
  struct call *call = CONTAINER_OF(offload, struct call, offload);
  hd__cache_state__init(&call->state);
  call->state.directory = call->cache->directory;
  call->state.limit_bytes = call->limit_bytes;
  store_describe(call->cache->directory, &call->own_arena, &call->state);
}

static void start_listing(struct cache *cache);

static void finish_listing(struct offload *offload) {
  struct call *call = CONTAINER_OF(offload, struct call, offload);
  struct listing_request *request;
  struct listing_request *next;
  DL_FOREACH_SAFE (call->requests, request, next) {
    request->described(request->context, &call->state);
    free(request);
  }
  call->cache->listing = false;
  start_listing(call->cache);
  finish(offload);
}

/* A listing reads every entry, so all who ask while one is under way share the next. */
static void start_listing(struct cache *cache) {
  if (cache->listing || !cache->requests)
    return;
  struct call *call = call_new(cache, describe);
  call->offload.done = finish_listing;
  call->requests = cache->requests;
  cache->requests = NULL;
  cache->listing = true;
  offload_start(&call->offload);
}

void cache_describe(struct cache *cache, cache_described *described, void *context) {
  struct listing_request *request = xalloc(1, sizeof *request);
  *request = (struct listing_request){.described = described, .context = context};
  DL_APPEND(cache->requests, request);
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
  remove_tree(CONTAINER_OF(offload, struct call, offload)->scratch);
}

void cache_discard_scratch(struct cache *cache, char *scratch) {
  struct call *call = call_new(cache, remove_scratch);
  call->scratch = scratch;
  offload_start(&call->offload);
}
