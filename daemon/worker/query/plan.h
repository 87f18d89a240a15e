/* The planner decides which threads a scan has to look at, so that a question about 2^40 threads
 * costs only as much as the active ones.
 *
 * It first halves the grid for as long as the filter, run on intervals (intervals.h), rules out
 * groups by their coordinates. What is left is split by phase. The threads of active groups are
 * looked at one by one. Those of idle groups, which have not started or have completed, differ only
 * in their coordinates unless they have marks. So if neither the filter nor the projections depend
 * on coordinates there, a whole run of them is uniform, and two threads stand for all.
 *
 * For example, counting threads by `$state`, while groups 1000 and 1001 are active, takes three
 * pieces:
 *
 *   groups 0 to 999         uniform: 2 threads are evaluated
 *   groups 1000 and 1001    every thread is evaluated
 *   groups from 1002 on     uniform: 2 threads are evaluated
 */
#pragma once

#include "daemon/worker/query/scan.h"
#include "proto/base/bytes.h"

struct piece {
  struct range positions;
  bool uniform; /* its first and last threads stand for all of it */
};

/* Appends pieces, in order. No thread outside them passes the filter or is out of scope for it. */
enum readiness plan_scan(const struct scan *scan, struct bytes *pieces);
