/* Gets drivers' binaries into the cache without holding up a program.
 *
 * Most drivers hand over a binary for nothing, so a build asks for it at once. PoCL first generates
 * code for every kernel, which can take a hundred times as long as the build. Its entries are
 * therefore stored without one, and load from their text through the driver's own cache, which
 * costs a run of its preprocessor.
 *
 * The binary is added once the daemon has had no client and no job for a while. A worker process
 * outside the pool makes it, at the lowest priority, and is killed as soon as a client comes.
 * PoCL keeps the kernels that it has finished, so the next try goes on from there. What is still
 * owed when the daemon exits is noted again at the program's next load. */
#pragma once

#include "daemon/heddled/cache/cache.h"
#include "daemon/heddled/devices/worker.h"

bool binaries_are_cheap(const struct device *device);

/* Notes that the entry under `key` is owed a binary, if it is. */
void binaries_fetch_later(struct user *user, struct device *device, const struct key *key,
                          const Hd__CacheEntry *entry);

/* Call it once a pass. */
void binaries_advance(void);

/* Starts no process from now on. For a daemon that is about to exit. */
void binaries_abandon(void);
