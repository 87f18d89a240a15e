/* What the runners have in common as they carry a command out: taking its locks, asking for a turn,
 * sending a kernel to a worker, wording a failure, and recording how long the kernel took. */
#pragma once

#include "daemon/heddled/policy/rates.h"
#include "daemon/heddled/queue/command.h"

/* Returns its owner's slot on the device where it has been placed. */
static inline struct worker_slot *command_slot(const struct command *command) {
  return owner_slot(command->owner, command->device);
}

/* Locks its buffers. Returns false while a command of another queue is in the way. */
static inline bool command_lock(struct command *command) {
  return uses_lock(&command->uses, &command->queue->view, command->serial);
}

/* Asks for a turn on the slot's worker in this pass, unless the worker has no room for one of this
 * command's queue. Use the same `request` in each pass, since it records how long it has waited. */
void command_request_turn(const struct command *command, struct turn_request *request,
                          struct worker_slot *slot, uint64_t estimate_ns, turn_callback *granted);

/* Ends the worker if it is still busy with the aborted command after a short grace. Call it in each
 * pass. */
void command_enforce_abort(struct command *command, struct worker *worker);

/* Marks what it writes as damaged, for the reason in its problem. */
void command_damage_outputs(struct command *command);

/* Sends the uploads that the launch needs, and fills in the worker's memories in `launch.words`. */
void launch_stage(struct command *command, struct worker *worker);

/* Describes a run of `groups`, but for its program. The result points into the command and `boxes`.
 */
Hd__Run launch_describe(struct command *command, struct range groups,
                        uint64_t boxes[MAX_BOXES * 6]);

/* Sends an operation in which the kernel runs, and so may print. `groups` is for the trace. */
void launch_send_order(struct command *command, struct worker *worker, Hd__Order order,
                       struct range groups, operation_callback *done, void *context);

/* Sends a Run of `groups`, once the memories in `launch.words` have been filled in. An `untimed`
 * one is timed together with the Run before it. */
void launch_send(struct command *command, struct worker *worker, const struct build *build,
                 struct range groups, bool untimed, operation_callback *done, void *context);

/* Sets the command's problem from an operation that failed. The memories in `launch.words` must be
 * those of the outcome's worker, so that a fault's address can be given an argument's name. */
void launch_explain(struct command *command, const struct outcome *outcome);

/* Returns the record of the kernel's speed on such a device. It is valid until the next call. */
struct rate *launch_rate(const struct launch *launch, const struct device *device);

/* Records that the whole grid took, or would have taken, this long on the device. */
void launch_observe(const struct launch *launch, const struct device *device, uint64_t elapsed_ns);
