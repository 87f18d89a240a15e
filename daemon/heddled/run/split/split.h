/* The runner for a launch that is cut into batches of work groups, on one device or several.
 *
 * A driver cannot interrupt a kernel, so a long launch would keep everybody else off its device,
 * and could be cancelled only by killing its worker. A split sends it as many short launches
 * instead, each under a turn of its own. `todo` holds the groups that have not run. Each device
 * that takes part is a *shard*, and takes its next batch from `todo` whenever it is free, so a
 * faster device does more of the work.
 *
 * A split goes through *stages*, each with a fixed set of shards, in one of two ways:
 *
 *  - One shard, or several that share the host's memory, work directly on the buffers.
 *  - Otherwise each shard works on private copies of what the kernel writes, while the host's copy
 *    stays as it was. The changes are merged at the end (merge.h), so a lost shard costs only time.
 *
 * For example, a kernel with 10,000 groups that has never run is given to two GPUs on `auto`:
 *
 *   1. The first stage has one shard. Its batches grow from one wave, and tell the kernel's speed.
 *   2. After 1,500 groups it is clear that both devices would be quicker. The stage's writes are
 *      committed, and a second stage starts with two shards and private copies.
 *   3. When `todo` is empty, each shard folds its changes into one delta, and the last applies that
 *      to the host's copy. The launch has succeeded.
 *
 * Had the two changed the same bytes differently, their copies would have been dropped, and the
 * 8,500 groups of the second stage would have run again on one device. */
#pragma once

#include "daemon/heddled/queue/command.h"

struct split;

/* Makes a run for a launch whose plan is to cut it, and which is the oldest of its queue. */
struct run *split_create(struct command *command);

/* Returns NULL if the run is another runner's. */
struct split *split_of(struct run *run);

/* While it is suspended, a split starts no batch. It lets those under way end, merges what they
 * wrote, and so comes to rest. It still has to be advanced until then. */
void split_suspend(struct split *split, bool suspended);

/* Whether all that it has run is in the buffers, and it holds no worker. */
bool split_is_at_rest(const struct split *split);

/* Returns the groups that have not run. */
const struct ranges *split_todo(const struct split *split);
