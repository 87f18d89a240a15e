/* Holds each user to the limit on memory, toward which device copies of buffers count.
 *
 * A copy has the size of its whole allocation. One that no command is using only saves transfers.
 * So when a new buffer or copy would pass the limit, idle copies are written back and given up,
 * oldest first. */
#pragma once

#include "daemon/heddled/buffers/coherence.h"

/* What counts toward the limit: buffers, their device copies, and the state of resumable jobs. */
uint64_t user_memory_used(const struct user *user);
uint64_t user_memory_free(const struct user *user);

/* Gives up idle copies until `bytes` are free. Returns false if that is not enough. */
bool copies_make_room(struct user *user, uint64_t bytes);

/* Returns READY once the worker has a copy of each allocation of `uses`, which are locked. Returns
 * NOT_YET while commands that are under way may still free the room. It may start downloads, so it
 * comes before uses_fetch().
 *
 * `private_bytes` is NULL, unless the allocations that are written get private copies instead of
 * replicas. Their size is then added to it and to the worker's `copy_bytes`, and the caller takes
 * it off the latter again. */
enum readiness copies_reserve(const struct uses *uses, struct worker *worker,
                              uint64_t *private_bytes, struct problem *problem);
