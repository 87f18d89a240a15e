/* Tells systemd how the daemon is doing, through sd_notify(): that it is ready, reloading or
 * stopping, and that its loop is alive. These functions do nothing in a build without systemd, or
 * in a daemon that systemd did not start. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

void notify_init(void);

/* Whether a service manager listens, which can also start the daemon again. */
bool notify_supervised(void);

/* Reports that start-up, or a reload, is over. */
void notify_ready(void);
void notify_reloading(void);

/* Asks for at least that long before being killed. */
void notify_stopping(uint64_t patience_ns);

/* One line for `systemctl status`. It is sent only if it has changed. */
void notify_status(const char *status);

/* Call it once a pass: feeds the watchdog, which so notices a loop that is stuck. */
void notify_advance(void);
