/* Carries program-scope variables from one resumable job to the next.
 *
 * The compiler puts a program's variables at the start of the constants, in the same places and
 * with the same object numbers for all of its kernels. Each job has its own copy of the constants,
 * which starts with the initial values. So it is enough to remember, for each instance of a
 * program, which copy was used last. A job takes the variables from there before it uses them.
 *
 * A pointer from one variable to another, or to a constant, means the same in every job. A pointer
 * to an argument does not, so it is made *stale* on the way, and an access through it faults. */
#pragma once

#include "daemon/worker/engine/arguments.h"

/* Makes the job's copy the current one. It costs nothing if that is so already. */
bool variables_take(const struct arguments *arguments);

/* Frees an instance's variables, if it has any. */
void variables_forget(uint64_t instance);
