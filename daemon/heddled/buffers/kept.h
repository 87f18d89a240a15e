/* The buffers that a user keeps under labels. */
#pragma once

#include "daemon/heddled/buffers/allocation.h"

enum { MAX_KEPT_BUFFERS = 4096 };

/* False, with the problem set, past the limit. */
bool kept_put(struct user *user, const char *label, struct buffer *buffer, struct problem *problem);

/* NULL, with the problem set, if there is none. */
struct buffer *kept_find(struct user *user, const char *label, struct problem *problem);
void kept_remove(struct user *user, const char *label, struct problem *problem);

/* Removes those that have not been used for the user's `kept_time`. */
void kept_expire(struct user *user);

Hd__KeptList *kept_describe(struct user *user, struct arena *arena);
