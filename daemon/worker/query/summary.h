/* A summary groups the threads of a scan by keys, as SQL's GROUP BY does. It has one record for
 * each distinct set of keys, with those keys and then the aggregates of its threads.
 *
 * Each part of the scan fills a hash table of its own, without locks, and these are merged in order
 * at the end. */
#pragma once

#include "daemon/worker/query/aggregate.h"

/* Start from all zeros but for the scan, and add all keys before any aggregate. Without keys there
 * is one record, even for no threads. */
struct summary {
  struct scan *scan;
  struct projection projections[2 * MAX_EXPRESSIONS]; /* of the keys, and then of the aggregates */
  size_t projection_count;
  struct field fields[2 * MAX_EXPRESSIONS]; /* likewise */
  size_t key_count;
  size_t key_words;
  struct aggregate aggregates[MAX_EXPRESSIONS];
  size_t aggregate_count;
  struct records records; /* the caller may widen them before the run, and frees them */
};

enum readiness summary_add_key(struct summary *summary, const struct node *root);

/* Adds all that are in a tree, and are new. */
enum readiness summary_add_aggregates(struct summary *summary, const struct node *root);

/* Sets `overflowed`, and gives up, if there are more than `most` records. */
enum readiness summary_run(struct summary *summary, size_t most, bool *overflowed);
