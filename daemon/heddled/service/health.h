/* Finds the devices at the start, and keeps track of whether they work.
 *
 * A device is *down* from when a worker fails to start on it until one does start. The daemon tries
 * that by itself, less and less often. If it finds no device at all, a daemon that runs under
 * systemd or serves metrics keeps looking. Any other exits, so that its user sees why.
 *
 * Connections, programs and owners are all sized by the list of devices, so the list is never
 * changed once it has been made. It takes a restart to offer a device that came late. */
#pragma once

#include <stdbool.h>

/* Call it once a pass. The first call begins the search that creates the devices. */
void health_advance(void);

/* Looks at the devices again soon. */
void health_recheck(void);

/* Whether the first search has ended. */
bool health_known(void);

/* Why no device works, or NULL if one does. It lasts for the pass. */
const char *health_failure(void);

/* Whether a new daemon would be likely to have better devices than this one. */
bool health_wants_restart(void);
