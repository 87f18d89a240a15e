/* Ctrl-C, SIGTERM and SIGHUP end the command at once, except while it holds them back to cancel a
 * job or to remove half-written files. Signals that it was started to ignore stay ignored. */
#pragma once

#include <stdbool.h>

/* Gives a descriptor that polls readable when a signal is pending. */
bool interrupt_hold(int *descriptor);

/* If a signal is pending, takes it and fails. */
bool interrupt_check(void);

/* From here on, a signal ends the process. */
void interrupt_release(int descriptor);

/* Dies by the signal that was taken, so that the shell stops its script too. */
void interrupt_die_if_taken(void);
