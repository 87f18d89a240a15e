/* Predicts how long a launch will take from the earlier runs of its kernel.
 *
 * A rate is the time per work item of one kernel on one sort of device. A kernel with loops may
 * take any time when its values change, so its rate is trusted for new inputs only after such
 * predictions have come true. Rates live in a fixed table in memory, where a new one may displace
 * an old one. That costs only one cautious run. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* One kernel on one sort of device. */
struct rate {
  uint64_t key;
  double ns_per_item; /* 0 before the first run */
  uint64_t inputs;    /* a hash of the last run's grid and values */
  unsigned steady;    /* rises while runs with other inputs take as long as predicted */
  uint64_t prelude;   /* a hash of the prelude that cutting it would need */
  uint64_t spent_ns;  /* in runs that would have needed that one */
};

uint64_t rates_hash(uint64_t seed, const void *data, size_t size);

/* Returns the rate with that key, or a new empty one. It is valid until the next call. */
struct rate *rates_find(uint64_t key);

/* Returns the expected time of a launch, or 0 if there is no telling. */
uint64_t rate_predict(const struct rate *rate, uint64_t items, uint64_t inputs, bool loops);

void rate_observe(struct rate *rate, uint64_t items, uint64_t inputs, uint64_t elapsed_ns);
