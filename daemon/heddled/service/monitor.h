/* Serves the pages that monitoring asks for over HTTP: /metrics, /livez, which succeeds while the
 * loop runs, and /readyz, which succeeds while the daemon takes jobs. */
#pragma once

/* Does nothing unless the settings name an address, and exits if that cannot be had. */
void monitor_start(void);
