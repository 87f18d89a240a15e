/* A launch that runs in batches, on one device or several.
 *
 * It goes through stages, each with a fixed set of devices, called shards:
 *  - One shard, or several that share the host's memory, work directly on the directory's buffers.
 *  - Otherwise each shard works on private copies of what the kernel writes, while the host's copy
 *    stays as it was. The changes are merged at the end, so a shard that is lost costs only time.
 * A job that turns out long takes on more shards in a new stage, and one whose shards wrote the
 * same bytes differently runs its stage again on one.
 *
 * While its command has a resumable part, it starts no batch, closes its stage and rests. */
#pragma once

#include "daemon/heddled/queue/command.h"

/* With `spread` it starts on all of the queue's devices, else on the command's. `expected_ns` is
 * for one device, or 0. */
struct split *split_create(struct command *command, bool spread, uint64_t expected_ns);

/* Takes NULL. No worker may have an operation of it. */
void split_free(struct split *split);

bool split_has_begun(const struct split *split);

/* Whether all that it has run is in the directory's buffers, and it holds no worker. */
bool split_is_at_rest(const struct split *split);

/* The groups that have not run. */
const struct ranges *split_todo(const struct split *split);

struct placed_groups {
  struct range groups;
  uint32_t device;
};

/* Gives the number of batches under way. */
size_t split_batches(const struct split *split, struct placed_groups batches[MAX_DEVICES]);

/* Once a pass. Anything but NOT_YET means that it is over, and that no worker has an operation of
 * it. */
enum readiness split_advance(struct split *split);
