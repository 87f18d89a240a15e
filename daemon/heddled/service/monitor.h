/* The pages that monitoring asks for: /metrics, /livez and /readyz. */
#pragma once

/* Does nothing unless the settings name an address, and exits if that cannot be had. */
void monitor_start(void);
