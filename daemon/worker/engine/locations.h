/* Turns a place in the source, as a user names it, into the points of the resumable kernel that lie
 * there. One line can have several points, since it may hold several statements, and every call is
 * inlined. */
#pragma once

#include "daemon/common/resumable.pb-c.h"
#include "proto/base/arena.h"

#include <stdbool.h>

/* Takes LINE, FILE:LINE or FUNCTION, and gives at least one point. A line without code stands for
 * the next that has some, and `*note` is then set to say so. Both results live in the arena. */
bool location_find(const Hd__Resumable *map, const char *location, struct arena *arena,
                   uint32_t **points, size_t *count, char **note);

/* Splits "LOCATION if CONDITION", and gives the location. `*condition` is NULL if there is none. */
char *location_split(const char *text, struct arena *arena, char **condition);
