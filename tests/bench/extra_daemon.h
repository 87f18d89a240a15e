/* A second daemon, for a row that needs other settings. One runs at a time, and exit() stops it. */
#pragma once

#include "tests/support/daemon_process.h"

/* `options` ends with NULL. Gives NULL, and shows the daemon's log, if it did not start. */
const struct daemon_process *extra_daemon_start(const char *const *options);

/* One that offers the CPU as two devices, or NULL if there is only one core. */
const struct daemon_process *extra_daemon_partitioned(bool separate_memory);

void extra_daemon_stop(void);
