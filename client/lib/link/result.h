/* Reports that the caller frees with heddle_free(). A report is a public struct with an arena
 * hidden in front of it. That is usually the arena into which the daemon's reply was copied, so the
 * struct can point at the reply's strings, and one call frees everything. */
#pragma once

#include "proto/base/arena.h"

#include <heddle.h>

/* A zeroed struct that takes over `arena`. On failure the arena is freed and NULL is returned. */
void *result_new(size_t size, struct arena *arena);

struct arena *result_arena(void *result);

/* An array of `count` pointers to zeroed items of `size`, or NULL. */
void *item_pointers(struct arena *arena, size_t count, size_t size);

/* Frees a half-built result, which may be NULL, and gives HEDDLE_NO_MEMORY. */
heddle_status result_abandon(void *result);
