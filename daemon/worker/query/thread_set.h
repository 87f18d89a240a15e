/* The set of threads that a scan selected, kept so that it can be gone through later, or a page at
 * a time.
 *
 * It holds positions (see batch_fill()) in rising order, as clusters. A cluster is either a run of
 * consecutive positions of any length, or a mask of up to 64 nearby ones. So a uniform piece of the
 * grid (plan.h) takes one cluster however long it is, and a filter that passes every other thread
 * takes one for each 32. */
#pragma once

#include "daemon/worker/query/scan.h"
#include "proto/base/bytes.h"

/* All zeros is empty. */
struct thread_set {
  struct bytes clusters;
};

/* Runs a scan that has no consumer yet, and adds the threads that pass to the set. */
enum readiness thread_set_collect(struct scan *scan, struct thread_set *set);

/* The same for a scan that has no filter yet. It leaves out unused lanes, so positions are ids. */
enum readiness thread_set_select(struct scan *scan, const Hd__Selection *selection,
                                 struct thread_set *set);
void thread_set_free(struct thread_set *set);

/* Goes through a set in order. Start it with the set, and how many threads to skip. */
struct thread_set_cursor {
  const struct thread_set *set;
  uint64_t skip;
  size_t cluster;
};

/* The next run of consecutive positions; false at the end. */
bool thread_set_next(struct thread_set_cursor *cursor, struct range *run);

/* Calls `report` for each group that has threads in the set. The positions must be ids. */
void thread_set_by_group(const struct thread_set *set, uint32_t group_size, group_visitor *report,
                         void *context);
