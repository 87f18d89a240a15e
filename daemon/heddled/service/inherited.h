/* A daemon that is started on demand inherits resource limits, cores and priorities from whichever
 * client happened to start it. It serves all later clients too, so this module undoes what it can,
 * and names what it cannot. */
#pragma once

#include <sys/types.h>

/* Undoes all that an unprivileged process can. Call it before any thread starts. */
void inherited_reset(void);

/* Names a hard limit or a priority that could not be undone, and that holds the daemon more tightly
 * than it does that process of the same user. Returns NULL if there is none. */
const char *inherited_constraint(pid_t client);
