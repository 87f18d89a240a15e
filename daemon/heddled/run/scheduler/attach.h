/* Turning an ordinary job into a resumable one that stops at once.
 *
 * Its split, if it has one, comes to rest, and stays until the worker has accepted the remaining
 * groups. So a job whose resumable build fails goes on as it was. */
#pragma once

#include "daemon/heddled/run/debug/resumable.h"

/* Gives an ordinary launch a resumable part, unless it is running as one launch. */
enum readiness attach_start(struct command *command, struct problem *problem);

/* In place of split_advance(), until the split is at rest. */
enum readiness attach_await_batches(struct resumable *resumable);

/* Frees the resumable part, and tells whoever asked for the pause of its problem. Gives NOT_YET. */
enum readiness attach_give_up(struct resumable *resumable);
