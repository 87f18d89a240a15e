/* The local sizes that the tuner may try for one build. They form a lattice, with about a factor of
 * two between neighbours on each axis. The search starts from a few seeds that lie far apart, and
 * goes on to the neighbours of the fastest. */
#pragma once

#include <heddle.h>

enum { MAX_SEARCHED_SIZES = 1024 };

/* Each axis takes the powers of two up to `largest` and to the one that covers the grid. On an
 * exact grid, a power that does not divide it gives way to a divisor just below. */
size_t sizes_list(const heddle_launch_options *launch, const uint64_t largest[3],
                  uint64_t max_total, uint64_t sizes[MAX_SEARCHED_SIZES][3]);

/* Whether it is one of a few, far apart, from which a search in several dimensions starts. */
bool size_is_seed(const uint64_t size[3]);

/* Whether each axis is at most one doubling from the other's. */
bool sizes_adjoin(const uint64_t a[3], const uint64_t b[3]);
