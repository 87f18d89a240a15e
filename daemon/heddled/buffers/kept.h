/* The buffers that a user keeps under labels, so that they outlive the connection that made them. A
 * label holds a reference to its buffer until it is removed or reused, or has not been used for the
 * user's `kept_time`. */
#pragma once

#include "daemon/heddled/buffers/allocation.h"

enum { MAX_KEPT_BUFFERS = 4096 };

/* Keeps the buffer, in place of any other under that label. Returns false, with the problem set, if
 * the user has too many. */
bool kept_put(struct user *user, const char *label, struct buffer *buffer, struct problem *problem);

/* Returns NULL, with the problem set, if there is none. */
struct buffer *kept_find(struct user *user, const char *label, struct problem *problem);
void kept_remove(struct user *user, const char *label, struct problem *problem);

/* Removes those that have not been used for the user's `kept_time`. */
void kept_expire(struct user *user);

Hd__KeptList *kept_describe(struct user *user, struct arena *arena);
