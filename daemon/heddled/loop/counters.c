#include "daemon/heddled/loop/counters.h"

#include <stddef.h>

struct counters counters;

void histogram_add(struct histogram *histogram, uint64_t ns) {
  size_t bucket = 0;
  for (uint64_t bound = HISTOGRAM_FIRST_BOUND; bucket < HISTOGRAM_BOUNDS && ns > bound; bound *= 10)
    bucket++;
  histogram->counts[bucket]++;
  histogram->seconds += (double)ns / SECOND;
}
