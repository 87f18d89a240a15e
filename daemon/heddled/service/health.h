/* Finding the devices, and keeping track of whether they work.
 *
 * A device is down from when a worker fails to start on it until one starts. The daemon tries that
 * by itself, less and less often. A daemon that systemd or a monitor watches also outlives finding
 * no device, and looks again; any other exits, so that its user sees why.
 *
 * Connections, programs and owners are all sized by the list of devices, so a list that has been
 * made is never changed. It takes a restart to offer a device that came late. */
#pragma once

#include <stdbool.h>

/* Once a pass. The first call begins the search that creates the devices. */
void health_advance(void);

/* Looks at the devices again soon. */
void health_recheck(void);

/* Whether the first search has ended. */
bool health_known(void);

/* Why no device works, or NULL if one does. It lasts for the pass. */
const char *health_failure(void);

/* Whether a new daemon would be likely to have better devices than this one. */
bool health_wants_restart(void);
