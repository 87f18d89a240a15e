/* Decides a filter for a range of groups at once, without looking at their threads.
 *
 * The filter's bytecode is run on intervals: each register holds the least and the greatest value
 * that it can have for any thread of those groups. Coordinates have known bounds, and whatever is
 * read from memory may be anything. Take `$gid.x < 1000 && sum > 0`, with groups of 256:
 *
 *   groups     $gid.x          $gid.x < 1000    sum > 0    the filter
 *   0 to 3     [0, 1023]       [0, 1]           [0, 1]     [0, 1]    UNDECIDED
 *   4 to 99    [1024, 25599]   [0, 0]           [0, 1]     [0, 0]    NONE_PASS
 *
 * The bounds may be wider than the truth, but never narrower. So UNDECIDED is always a safe answer,
 * and the others hold for every thread. */
#pragma once

#include "daemon/worker/expr/evaluate.h"

enum filter_outcome { UNDECIDED, NONE_PASS, ALL_PASS, ALL_OUT_OF_SCOPE };

/* `sample` may be NULL. Otherwise it holds one thread that all the groups' threads equal but for
 * their coordinates, which makes columns such as `$state` known too. */
enum filter_outcome filter_outcome(const struct formula *filter, const struct symbols *symbols,
                                   struct range groups, const struct batch *sample);
