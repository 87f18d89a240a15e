/* Tells clients when a build that they wait for is slow, so that a long silence is not taken for a
 * hang.
 *
 * A job may wait for its program to be built for another device, for a worker to load it, for its
 * kernel to be lowered, and for the driver to build the result. These times add up. Once they come
 * to a second, everyone who waits for the job gets one notice. The count starts again at each stop,
 * since a step or a new condition may need another build. */
#pragma once

#include "daemon/heddled/clients/session.h"

#define SLOW_BUILD SECOND

/* Tells one client that the program with that path is slow to build. */
void slow_build_announce(struct session *session, const char *path);

/* Looks at the jobs. Call it once a pass. */
void slow_builds_advance(void);
