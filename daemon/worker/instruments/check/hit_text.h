/* Says what a thread did wrong, in the terms of the source. The sentence depends on the cause of
 * the check site, which also gives the hit's details their meaning; see CheckSite in
 * resumable.proto. */
#pragma once

#include "daemon/worker/expr/debuggee.h"
#include "daemon/worker/instruments/check/check_buffer.h"
#include "proto/base/bytes.h"

enum { HIT_DETAILS = 3 };

struct hit {
  const Hd__CheckSite *check_site;
  uint64_t thread;
  uint32_t point;
  uint64_t details[HIT_DETAILS];
  uint64_t low, high; /* of the first detail, over all the threads that it stands for */
};

/* Adds a sentence without its subject: "wrote out[1000..1023], but out has 1000 floats". */
void hit_add_text(struct bytes *text, struct debuggee *debuggee, const struct hit *hit);

static inline bool is_race(const Hd__CheckSite *check_site) {
  return check_site->cause == HD__CHECK_SITE__CAUSE__RACE ||
         check_site->cause == HD__CHECK_SITE__CAUSE__SAME_VALUE;
}

/* The check site of the other access of a race, or NULL. */
static inline const Hd__CheckSite *rival_of(const Hd__Resumable *map, const struct hit *hit) {
  uint64_t witness = is_race(hit->check_site) ? hit->details[1] : 0;
  return witness ? map->check_sites[map->race_sites[WITNESS_RACE_SITE(witness)]] : NULL;
}
