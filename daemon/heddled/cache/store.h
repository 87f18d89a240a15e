/* The files in one user's cache directory. These functions block and keep no state, so they can run
 * on any thread, and several daemons can share a directory.
 *
 * An entry is written by rename and carries a checksum, so a reader either sees all of it or knows
 * that it is damaged. Drivers keep files of their own, which Heddle can neither check nor prune.
 * Those go in a subdirectory that the `driver` link names. When they are in doubt or too large, the
 * link is removed, and the subdirectory is deleted once no worker uses it. */
#pragma once

#include "daemon/heddled/cache/cache.pb-c.h"
#include "proto/base/arena.h"
#include "proto/heddle.pb-c.h"

#include <stdbool.h>

struct key {
  uint8_t bytes[32];
};

struct key_text {
  char digits[2 * sizeof(struct key) + 1];
};

struct key_text key_text(const struct key *key);

/* NULL if there is none. A damaged entry is removed, and the drivers' files are abandoned too. */
Hd__CacheEntry *store_read(const char *directory, const struct key *key, struct arena *arena);

/* `packed` is a CacheEntry. On failure it returns false and sets errno. */
bool store_write(const char *directory, const struct key *key, const uint8_t *packed, size_t size);

/* Removes the least recently used entries until all fits `limit`, and what nobody uses any more. */
void store_trim(const char *directory, uint64_t limit);

void store_describe(const char *directory, struct arena *arena, Hd__CacheState *state);

/* The drivers' directory, made with its parents if need be, to be freed. On failure it returns NULL
 * and sets errno. */
char *store_driver_directory(const char *directory);
void store_abandon_driver_directory(const char *directory);

/* Like `mkdir -p`, private to the user. On failure it returns false and sets errno. */
bool make_directories(const char *path);
void remove_tree(const char *path);
