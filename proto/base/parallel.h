/* Spreads bulk work on memory over several cores, since one core moves only a fraction of what a
 * GPU's link can. Threads are started for each call and joined before it returns, so there is no
 * pool. Small amounts are done on the calling thread. */
#pragma once

#include <stddef.h>

enum { MAX_PARALLEL_PARTS = 8 };

/* How many threads are worth starting for `bytes`: from 1 to MAX_PARALLEL_PARTS. */
unsigned parallel_parts(size_t bytes);

/* Calls `work` once for each part, side by side where threads can be had, and waits for all. */
void parallel_run(unsigned count, void (*work)(void *context, unsigned part), void *context);

void parallel_copy(void *target, const void *source, size_t bytes);
