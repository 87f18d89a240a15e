/* A debuggee in plain memory, for a made-up kernel:
 *
 *    1  constant int primes[4] = {2, 3, 5, 7};
 *    8  kernel void k(global float *out, int n, local int *tile) {
 *    9    int i = ...;                                                  AT_START
 *   10    float sum; float4 v; struct item s; short a[70]; global float *p; ...
 *   11    { long j;                                                     AT_MIDDLE
 *   12      helper(j); }
 *   13    barrier(...);                                                 AT_BARRIER
 *   14    *p = sum;                                                     AT_ACCESS
 *
 * and in lib/help.h:
 *
 *    3  void helper(float i) { int v; ...                               IN_HELPER
 */
#pragma once

#include "daemon/worker/query/queries.h"

enum { AT_ENTRY, AT_START, AT_MIDDLE, IN_HELPER, AT_BARRIER, AT_ACCESS };
enum { OUT_FLOATS = 1000, TILE_INTS = 8, LAUNCHED_N = 42, OUT_OBJECT = 1 };

struct item {
  char tag;
  union {
    float weight;
    uint32_t bits;
  };
  double wide;
};

struct frame {
  uint64_t fault;
  int32_t n, i;
  float v[4];
  struct item s;
  uint64_t p;
  int64_t j;
  float sum, helper_i;
  int32_t helper_v;
  uint16_t h;
  uint8_t flag, byte;
  int16_t a[70];
};

struct machine {
  struct debuggee debuggee; /* first, so that its operations can find the machine */
  struct launch_facts facts;
  struct range active; /* the groups before these have completed */
  /* These three start with the first active thread. */
  uint32_t *words;
  struct frame *frames;
  int32_t (*tiles)[TILE_INTS];
  float out[OUT_FLOATS];
  bool out_is_busy;
  uint8_t *marks;
  struct queries *queries;
};

/* Every active thread is at AT_MIDDLE, with its id in `i`. out[k] is k / 2. */
struct machine *fake_machine(struct grid grid, struct range active);
void fake_machine_free(struct machine *machine);

static inline struct grid line_grid(uint64_t global, uint64_t local) {
  return (struct grid){1, {global, 1, 1}, {local, 1, 1}, {0}};
}

static inline uint32_t word_at(uint32_t point, uint32_t state) {
  return point << WORD_POINT_SHIFT | state;
}
