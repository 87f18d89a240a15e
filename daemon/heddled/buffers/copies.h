/* Device copies of buffers, as part of their user's limit on memory.
 *
 * A copy has the size of its whole allocation. Copies that no command is using only save transfers,
 * so they are given up, oldest first, when a new buffer or copy would pass the limit. */
#pragma once

#include "daemon/heddled/buffers/coherence.h"

/* What counts toward the limit: buffers, their device copies, and the state of resumable jobs. */
uint64_t user_memory_used(const struct user *user);
uint64_t user_memory_free(const struct user *user);

/* Gives up idle copies until `bytes` are free. False if that is not enough. */
bool copies_make_room(struct user *user, uint64_t bytes);

/* READY once the worker has a copy of each allocation of `uses`, which are locked. NOT_YET while
 * commands that are under way may still free the room. It may start downloads, so it comes before
 * uses_fetch().
 *
 * `private_bytes` is NULL, unless the allocations that are written get private copies instead of
 * replicas. Their size is then added to it and to the worker's `copy_bytes`, and the caller takes
 * it off the latter again. */
enum readiness copies_reserve(const struct uses *uses, struct worker *worker,
                              uint64_t *private_bytes, struct problem *problem);
