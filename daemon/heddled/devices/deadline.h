/* Limits how long a worker may take to answer.
 *
 * A user's kernel may run for any time, since it can be cancelled. Every other operation has a
 * limit, which counts from when the operation before it was answered. A worker that passes the
 * limit is killed, so a driver that hangs fails a command instead of holding it for ever. */
#pragma once

#include "daemon/heddled/devices/worker.h"

/* The limit of an operation, without its allowance. NO_LIMIT for a kernel. */
uint64_t deadline_limit_ns(const struct user *user, const Hd__Order *order);

/* The time that an operation is given for the bytes that it moves. Operations are answered in
 * groups, so each of a worker's operations gets the allowances of them all. */
uint64_t deadline_allowance_ns(const Hd__Order *order);

/* Call it once a pass, for a worker that is not ending. */
void deadline_enforce(struct worker *worker);
