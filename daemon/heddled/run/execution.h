/* What whole launches and batches have in common: the order to a worker, the wording of a failure,
 * and the record of how long the kernel takes. */
#pragma once

#include "daemon/heddled/policy/rates.h"
#include "daemon/heddled/queue/command.h"

/* Sends the uploads that it needs, and fills in the memories in `launch.words`. */
void launch_stage(struct command *command, struct worker *worker);

/* The kernel, its arguments and the boxes of `groups`. It points into the command and `boxes`. */
Hd__Run launch_describe(struct command *command, struct range groups,
                        uint64_t boxes[MAX_BOXES * 6]);

/* Sends an operation in which the kernel runs, and so may print. `groups` is for the trace. */
void launch_operation(struct command *command, struct worker *worker, Hd__Order order,
                      struct range groups, operation_callback *done, void *context);

/* Sends an operation that runs `groups`. The memories in `launch.words` have been filled in. */
void launch_send(struct command *command, struct worker *worker, const struct build *build,
                 struct range groups, operation_callback *done, void *context);

/* Sets the command's problem from an operation that failed. The memories in `launch.words` are
 * those of the outcome's worker. */
void launch_explain(struct command *command, const struct outcome *outcome);

/* Marks what it writes as damaged, for the reason in its problem. */
void command_damage_outputs(struct command *command);

struct rate *launch_rate(const struct launch *launch, const struct device *device);

/* The whole grid took, or would have taken, this long on the device. */
void launch_observe(const struct launch *launch, const struct device *device, uint64_t elapsed_ns);
