/* Starting the user's own daemon. */
#pragma once

#include <heddle.h>

/* Returns once a daemon listens, whether this call started it or another did. Needs no lock. */
heddle_status autostart_daemon(void);
