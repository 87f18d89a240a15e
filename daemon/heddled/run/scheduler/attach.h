/* Turns an ordinary job into a resumable one that stops at once, which is what pausing it means.
 *
 * For the time of the switch the command has an attach run, which holds both its ordinary run and a
 * new resumable one. A split is suspended, and once it is at rest the resumable run begins with the
 * remaining groups. The ordinary run is released only when the worker has accepted those. So if the
 * resumable build fails, or a batch never ends, the job goes on as it was. */
#pragma once

#include "daemon/heddled/run/debug/resumable.h"

/* Starts the switch. Fails if the job is running as one launch, or cannot be resumable. */
enum readiness attach_start(struct command *command, struct problem *problem);

/* Returns the resumable run of an unfinished launch, even during the switch, or NULL if it has
 * none.
 */
struct resumable *command_resumable(const struct command *command);
