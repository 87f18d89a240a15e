/* Keeps descriptors free, so that a daemon which is running out of them can still start workers for
 * the clients that it has, and tell new clients why it refuses them. */
#pragma once

#include <stdbool.h>

/* Sets one descriptor aside, unless it has one already. */
void headroom_reserve(void);

/* Whether so few are left that no new connection should be admitted. */
bool headroom_is_low(void);

/* Closes the descriptor that was set aside, so that one more connection can be accepted. */
void headroom_make(void);

/* The sentence for a client that is refused, to be freed. It is logged too, now and then. */
char *headroom_refusal(void);
