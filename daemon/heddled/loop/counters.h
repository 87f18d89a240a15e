/* Running totals for the metrics, of events that have left no other trace by the time of a scrape.
 * Any layer adds to them, and service/metrics.c reads them. Totals for one user or one device are
 * fields of `struct user` and `struct device`. */
#pragma once

#include "proto/base/clock.h"

enum { HISTOGRAM_BOUNDS = 9 };
#define HISTOGRAM_FIRST_BOUND (100 * MICROSECOND)

/* A histogram of durations, in which each bound is ten times the one before. All zeros is empty. */
struct histogram {
  uint64_t counts[HISTOGRAM_BOUNDS + 1]; /* not cumulative */
  double seconds;
};

void histogram_add(struct histogram *histogram, uint64_t ns);

struct counters {
  struct histogram queue_wait; /* of jobs that have run and ended, like `run_time` */
  struct histogram run_time;
  uint64_t cache_hits;
  uint64_t cache_misses;
};

extern struct counters counters;
