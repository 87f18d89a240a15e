/* The signals that end the command: Ctrl-C, SIGTERM and SIGHUP. No handler is installed for them.
 * Code that must not be cut short blocks them for a while, and looks whether one is pending. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* Those of the three that the process does not ignore. */
sigset_t signals_ending(void);

/* Blocks them until as many releases have followed. A signal that came meanwhile then takes effect,
 * unless the caller had blocked it too. */
void signals_hold(void);
void signals_release(void);

bool signals_pending(void);
