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
  uint32_t call_path;
  uint64_t details[HIT_DETAILS];
  uint64_t low, high; /* of the first detail, over all the threads that it stands for */
};

/* Adds a sentence without its subject: "wrote out[1000..1023], but out has 1000 floats". */
void hit_add_text(struct bytes *text, struct debuggee *debuggee, const struct hit *hit);

static inline bool is_race(const Hd__CheckSite *check_site) {
  return check_site->cause == HD__CHECK_SITE__CAUSE__RACE ||
         check_site->cause == HD__CHECK_SITE__CAUSE__SAME_VALUE;
}

static inline bool is_lockstep(const Hd__CheckSite *check_site) {
  return check_site->cause == HD__CHECK_SITE__CAUSE__LOCKSTEP;
}

static inline const Hd__CheckSite *witnessed(const Hd__Resumable *map, uint64_t witness) {
  return witness ? map->check_sites[map->race_sites[WITNESS_RACE_SITE(witness)]] : NULL;
}

/* The check site that has the hit's own line and action. */
static inline const Hd__CheckSite *origin_of(const Hd__Resumable *map, const struct hit *hit) {
  return is_lockstep(hit->check_site) ? witnessed(map, hit->details[2]) : hit->check_site;
}

/* The check site of the other access of a race, or NULL. */
static inline const Hd__CheckSite *rival_of(const Hd__Resumable *map, const struct hit *hit) {
  bool has_rival = is_race(hit->check_site) || is_lockstep(hit->check_site);
  return witnessed(map, has_rival ? hit->details[1] : 0);
}
