/* Keeps some file descriptors free. Every connection and every buffer takes one, so a busy daemon
 * can run out. New connections are refused a little before that, so that it can still start workers
 * for the clients that it has. One spare descriptor lets it accept a connection even at the limit,
 * to tell the client why it is refused. */
#pragma once

#include <stdbool.h>

/* Sets one descriptor aside, unless it has one already. */
void headroom_reserve(void);

/* Whether so few are left that no new connection should be admitted. */
bool headroom_is_low(void);

/* Closes the descriptor that was set aside, so that one more connection can be accepted. */
void headroom_make(void);

/* Returns the message for a client that is refused, which the caller frees. It is logged too, now
 * and then. */
char *headroom_refusal(void);
