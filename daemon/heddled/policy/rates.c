#include "daemon/heddled/policy/rates.h"

#include <string.h>
#include <sys/param.h>

enum {
  SLOTS = 4096,
  TRUSTED = 2,
  MOST_STEADY = 6,
  NOISE_NS = 200000, /* times below this are overhead, and all alike */
};

uint64_t rates_hash(uint64_t seed, const void *data, size_t size) {
  for (size_t at = 0; at < size; at += sizeof seed) {
    uint64_t word = 0;
    memcpy(&word, (const char *)data + at, MIN(sizeof word, size - at));
    seed = (seed ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    seed ^= seed >> 32;
  }
  return seed;
}

struct rate *rates_find(uint64_t key) {
  static struct rate table[SLOTS];
  struct rate *rate = &table[key % SLOTS];
  if (rate->key != key)
    *rate = (struct rate){.key = key};
  return rate;
}

uint64_t rate_predict(const struct rate *rate, uint64_t items, uint64_t inputs, bool loops) {
  if (rate->ns_per_item <= 0 || (loops && inputs != rate->inputs && rate->steady < TRUSTED))
    return 0;
  return 1 + (uint64_t)MIN(rate->ns_per_item * (double)items, 1e17);
}

void rate_observe(struct rate *rate, uint64_t items, uint64_t inputs, uint64_t elapsed_ns) {
  double sample = (double)MAX(elapsed_ns, 1) / (double)items;
  double expected_ns = MAX(rate->ns_per_item * (double)items, NOISE_NS);
  double ratio = (double)MAX(elapsed_ns, NOISE_NS) / expected_ns;
  bool known = rate->ns_per_item > 0;
  if (known && inputs != rate->inputs)
    rate->steady = ratio > 0.5 && ratio < 2 ? MIN(rate->steady + 1, MOST_STEADY) : rate->steady / 3;

  /* A run can be held up by chance, but not sped up, so a slower one counts for less. */
  bool comparable = known && (inputs == rate->inputs || rate->steady >= TRUSTED);
  double weight = comparable && sample > rate->ns_per_item ? 0.25 : 1;
  rate->ns_per_item += weight * (sample - rate->ns_per_item);
  rate->inputs = inputs;
}
