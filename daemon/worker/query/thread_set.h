/* The positions of the threads that a scan selected, kept compactly. */
#pragma once

#include "daemon/worker/query/scan.h"
#include "proto/base/bytes.h"

/* All zeros is empty. */
struct chosen {
  struct bytes clusters;
};

/* Runs the scan, with a consumer of its own. */
enum readiness choose(struct scan *scan, struct chosen *set);

/* The same for a new scan, which leaves out unused lanes, so that positions are ids. */
enum readiness choose_real_threads(struct scan *scan, const Hd__Selection *selection,
                                   struct chosen *set);
void chosen_free(struct chosen *set);

/* Goes through a set in order. Start it with the set, and how many threads to skip. */
struct chosen_cursor {
  const struct chosen *set;
  uint64_t skip;
  size_t cluster;
};

/* The next run of consecutive positions; false at the end. */
bool chosen_next(struct chosen_cursor *cursor, struct range *run);

void chosen_by_group(const struct chosen *set, uint32_t group_size, group_chosen *report,
                     void *context);
