/* Runs an out-of-order queue on several of libheddle's in-order queues, its subqueues.
 *
 * A command's wait list, and the queue's latest barrier, go to libheddle as they are. All that is
 * left to do is to find it a subqueue on which it waits for nothing else. That is, in this order:
 *
 *  1. One whose newest command is in its wait list. So a chain of commands stays on one subqueue,
 *     and is as quick as on an in-order queue.
 *  2. An idle one.
 *  3. A new one, while few are busy.
 *  4. A busy one, unless that waits for a user event which the command does not (gates.h). The
 *     command is isolated from the failures of those before it. One that may come to wait at a
 *     breakpoint is taken only if many are busy.
 *  5. A new one.
 *
 * A marker or a barrier without a wait list follows every earlier command. Those go to the queue's
 * `main` subqueue, which first collects the others: it gets a marker that waits for the newest
 * command of each. A command is also collected when an unrelated one comes behind it, since its
 * failure would otherwise be lost to the next barrier.
 *
 * A barrier that has failed ends the commands after it until the program has heard of a failure,
 * as any failure does on an in-order queue.
 *
 * These functions need the queue's lock. */
#pragma once

#include "command.h"

/* Sets the command's subqueue, and adds the barrier to its wait list, which has room for that. */
heddle_status subqueues_place(struct command *command);

/* Call it for each command that has been placed, whether or not it was then enqueued. */
void subqueues_record(struct command *command);

/* Makes whatever is next enqueued on `main` follow all commands so far. */
heddle_status subqueues_collect(cl_command_queue queue);

void subqueues_free(cl_command_queue queue);
