/* How long kernels have taken. Only the daemon's memory holds this: a forgotten rate costs one
 * cautious run. */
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

/* Valid until the next call. */
struct rate *rates_find(uint64_t key);

/* 0 if there is no telling. A kernel with loops may take any time when its values change. */
uint64_t rate_predict(const struct rate *rate, uint64_t items, uint64_t inputs, bool loops);

void rate_observe(struct rate *rate, uint64_t items, uint64_t inputs, uint64_t elapsed_ns);
