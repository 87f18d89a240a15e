/* Works out why a job has stopped, and picks a thread to show the user.
 *
 * Threads can come to rest for different reasons in one move. The stop names the most pressing: a
 * fault, then a breakpoint, a halt, the end of a step, and last that only held threads are left.
 * Only the groups that the move has touched are looked at, so a step costs nothing for the
 * others. */
#pragma once

#include "daemon/worker/engine/engine.h"

/* Stops the job after a move that is over, and says why. `halt` may be NO_REASON. */
Hd__Stop *stop_explain(struct engine *engine, Hd__Stop__Reason halt, struct arena *arena);
