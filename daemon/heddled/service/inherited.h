/* What a daemon started on demand inherits from the client that happened to start it: resource
 * limits, cores and priorities. It serves all later clients too, so it must not keep them. */
#pragma once

#include <sys/types.h>

/* Undoes all that an unprivileged process can. Call it before any thread starts. */
void inherited_reset(void);

/* Names a hard limit or a priority that could not be undone, and that holds the daemon more tightly
 * than it does that process of the same user. NULL if there is none. */
const char *inherited_constraint(pid_t client);
