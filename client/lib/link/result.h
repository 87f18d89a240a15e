/* Reports that the caller frees with heddle_free(): a public struct, with the arena that holds
 * everything it points to hidden in front of it. */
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
