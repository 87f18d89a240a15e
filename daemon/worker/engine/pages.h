/* Zeroed memory that costs nothing until it is touched. It is for arrays with an element for each
 * thread or group of a grid, of which a job may only ever use a few. */
#pragma once

#include <stddef.h>

void *pages_reserve(size_t bytes);

/* The same, with huge pages if the system has them, for memory that is touched in long runs. */
void *pages_reserve_dense(size_t bytes);

/* Takes NULL. */
void pages_release(void *pages, size_t bytes);
