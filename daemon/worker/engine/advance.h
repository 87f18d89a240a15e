/* Carries out the current move, a launch at a time.
 *
 * Launches that resume active groups alternate with launches that start admitted ones, since a
 * group of either kind may be spinning until one of the other has run. More groups are admitted
 * whenever the last have all started, until a thread stops. From then on the move only lets the
 * groups that are under way come to rest, so that they too reach the breakpoint.
 *
 * A move winds down when the daemon asks for a halt, or when groups fail to come to rest. It then
 * resumes nothing, gives the admitted groups a brief start, and is over. */
#pragma once

#include "daemon/worker/engine/engine.h"

/* Builds the kernel that the move needs first, so that the build does not use up a turn on the
 * device. */
bool advance_prepare(struct engine *engine);

/* Runs launches for some tens of milliseconds. `*over` says that the move has nothing left to
 * do. */
bool advance(struct engine *engine, bool halt, bool *over);
