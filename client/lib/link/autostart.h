/* Starts the user's own daemon when none answers. It runs the `heddled` that was built or installed
 * with this library, with --on-demand, and turns whatever that writes to stderr before it is ready
 * into the error. */
#pragma once

#include <heddle.h>

/* Returns once a daemon listens, whether this call started it or another did. Needs no lock. */
heddle_status autostart_daemon(void);
