/* One user's cache of built kernels, as the loop sees it. The files are handled by store.h, whose
 * functions block, so this module runs them as offloads and calls back when they are done. A user's
 * calls take effect in the order in which they were made.
 *
 * It also keeps track of the directory in which that user's drivers write their own files, and of
 * when those can no longer be trusted. docs/internals/builds.md describes both. */
#pragma once

#include "daemon/heddled/cache/store.h"

#include <sys/types.h>

struct cache {
  uid_t uid;
  char *directory;
  char *driver_directory; /* as last seen; workers that were started with another are stale */
  struct suspect *suspects;
  bool listing;
  struct listing_request *requests; /* for the next listing */
};

/* Takes the entry, or NULL on a miss. The entry lives in `arena`, which the caller must leave alone
 * until this is called. */
typedef void cache_found(void *context, Hd__CacheEntry *entry);
void cache_lookup(struct cache *cache, const struct key *key, struct arena *arena,
                  cache_found *found, void *context);

void cache_insert(struct cache *cache, const struct key *key, const Hd__CacheEntry *entry);

/* `state` lasts for the call. */
typedef void cache_described(void *context, Hd__CacheState *state);
void cache_describe(struct cache *cache, cache_described *described, void *context);

typedef void cache_cleared(void *context);
void cache_clear(struct cache *cache, cache_cleared *cleared, void *context);

void cache_trim(struct cache *cache);

/* Looks again for the drivers' directory, and makes one if it is gone. On failure it returns false
 * and sets errno. */
bool cache_refresh(struct cache *cache);

/* Gives later workers a new drivers' directory, since a file in this one may be damaged. */
void cache_distrust_driver(struct cache *cache);

/* PoCL makes a binary out of the files in its cache, so a stored binary may contain a damaged one.
 * A program under suspicion is built from its source at its next load, which clears it. */
void cache_suspect_binary(struct cache *cache, uint64_t program);
bool cache_take_suspicion(struct cache *cache, uint64_t program);

/* Makes an empty directory for a compiler, and returns its path, or NULL with errno set. Discarding
 * it frees the string. */
char *cache_make_scratch(struct cache *cache);
void cache_discard_scratch(struct cache *cache, char *scratch);
