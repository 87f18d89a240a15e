#include "daemon/heddled/policy/policy.h"

#include <sys/param.h>

enum {
  MS = 1000000,
  CREDIT_NS = 10 * MS,
  DEBT_NS = 200 * MS,
  PRIORITY_FACTOR = 8,
  MAX_OVERLAP = 4, /* workers with short turns on a device at once, which hides their round trips */
  GROWTH = 8,      /* of one batch over the one before */
  SHORTEST_BATCH_NS = MS,
  TINY_OPERATION_NS = MS / 10,
  LUCK_NS = 10 * MS,
  ROUND_TRIP_NS = MS / 10,
  COORDINATION_NS = MS,
  VARIANT_BUILD_NS = 2000 * MS,
  NEW_WORKER_NS = MS / 2,
  TRANSFER_BYTES_PER_NS = 2,
};

static int64_t cost_factor(int priority) {
  if (priority > 0)
    return 1;
  return priority < 0 ? PRIORITY_FACTOR * PRIORITY_FACTOR : PRIORITY_FACTOR;
}

static int64_t standing(const struct account *account, const struct account *above) {
  return MAX(MIN(account->used, account->ceiling), above->floor - CREDIT_NS);
}

static int64_t client_standing(const struct claim *claim) {
  return standing(claim->client, claim->user);
}

static bool client_before(const struct claim *a, const struct claim *b) {
  if (client_standing(a) != client_standing(b))
    return client_standing(a) < client_standing(b);
  return a->priority != b->priority ? a->priority > b->priority : a->since < b->since;
}

size_t policy_pick(const struct account *device, const struct claim *claims, size_t count) {
  size_t best = 0;
  for (size_t i = 1; i < count; i++) {
    int64_t ours = standing(claims[i].user, device);
    int64_t theirs = standing(claims[best].user, device);
    if (ours < theirs || (ours == theirs && claims[i].since < claims[best].since))
      best = i;
  }
  for (size_t i = 0; i < count; i++)
    if (claims[i].user == claims[best].user && client_before(&claims[i], &claims[best]))
      best = i;
  return best;
}

void policy_grant(struct account *device, const struct claim *claim) {
  claim->user->used = standing(claim->user, device);
  claim->client->used = client_standing(claim);
  device->floor = MAX(device->floor, claim->user->used);
  claim->user->floor = MAX(claim->user->floor, claim->client->used);
  claim->user->ceiling = device->floor + DEBT_NS;
  claim->client->ceiling = claim->user->floor + DEBT_NS * cost_factor(claim->priority);
}

void policy_charge(const struct claim *claim, int64_t device_ns) {
  claim->user->used += device_ns;
  claim->client->used += device_ns * cost_factor(claim->priority);
}

uint64_t policy_operation_cost(uint64_t estimate_ns, uint64_t measured_ns) {
  bool tiny = MIN(estimate_ns, measured_ns) < TINY_OPERATION_NS && measured_ns < LUCK_NS;
  return MAX(tiny ? MIN(estimate_ns, measured_ns) : measured_ns, POLICY_OPERATION_NS);
}

uint64_t policy_overdue_at(struct occupant occupant) {
  if (occupant.estimate_ns > POLICY_LONG_JOB_NS)
    return occupant.since + POLICY_BATCH_NS;
  return occupant.since + MIN(MAX(2 * occupant.estimate_ns, 10 * MS), POLICY_LONG_JOB_NS);
}

bool policy_admits(const struct occupant *others, size_t count, uint64_t estimate_ns, uint64_t now,
                   uint64_t *retry_at) {
  size_t busy = 0;
  bool long_turn = false;
  *retry_at = UINT64_MAX;
  for (size_t i = 0; i < count; i++) {
    uint64_t overdue_at = policy_overdue_at(others[i]);
    if (overdue_at <= now)
      continue;
    busy++;
    long_turn |= others[i].estimate_ns > 2 * POLICY_RUN_NS;
    *retry_at = MIN(*retry_at, overdue_at);
  }
  return busy < MAX_OVERLAP && (estimate_ns <= POLICY_TINY_NS || !long_turn);
}

void policy_observe(struct pace *pace, uint64_t groups, uint64_t elapsed_ns, uint64_t fixed_ns) {
  pace->fixed_ns = MIN(fixed_ns, elapsed_ns);
  double sample = (double)MAX(elapsed_ns - pace->fixed_ns, 1) / (double)groups;
  pace->best_ns_per_group = pace->last_groups ? MIN(sample, pace->ns_per_group) : 0;
  pace->ns_per_group = sample;
  pace->last_groups = groups;
}

/* Whether much faster devices would finish the job before this one had run a wave. It takes two
 * slow batches to decide that, and the fastest device never sits out. */
static bool sits_out(const struct pace *paces, size_t count, size_t self, uint64_t left) {
  const struct pace *pace = &paces[self];
  double faster_rate = 0;
  for (size_t i = 0; i < count; i++)
    if ((!pace->kind || paces[i].kind != pace->kind) && paces[i].ns_per_group > 0 &&
        paces[i].ns_per_group < pace->best_ns_per_group / 2)
      faster_rate += 1 / paces[i].ns_per_group;
  return pace->best_ns_per_group * (double)pace->wave * faster_rate > (double)left;
}

/* The part of the devices' summed rate that is this one's. One not yet measured counts as equal. */
static double share_of(const struct pace *paces, size_t count, size_t self) {
  double total = 0;
  for (size_t i = 0; i < count; i++)
    total += paces[i].ns_per_group > 0 ? paces[self].ns_per_group / paces[i].ns_per_group : 1;
  return 1 / total;
}

uint64_t policy_batch(const struct pace *paces, size_t count, size_t self, uint64_t left,
                      uint64_t most) {
  const struct pace *pace = &paces[self];
  if (pace->ns_per_group <= 0)
    return MIN(pace->wave, left);
  if (sits_out(paces, count, self, left))
    return 0;

  /* No cut shortens the fixed cost, so the groups get at least as much time as it takes. */
  double fixed_ns = (double)pace->fixed_ns;
  double batch_ns = pace->gpu ? POLICY_GPU_BATCH_NS : POLICY_BATCH_NS;
  double size = MAX(batch_ns - fixed_ns, fixed_ns) / pace->ns_per_group;
  if (count > 1) {
    /* Half of what is left of its share, so that all end together without many tiny batches. */
    double due = (double)left * share_of(paces, count, self);
    size = MIN(size, MAX(due / 2, SHORTEST_BATCH_NS / pace->ns_per_group));
  }
  if (pace->last_groups)
    size = MIN(size, (double)pace->last_groups * GROWTH);
  size = MIN(size, MAX((double)most, (ROUND_TRIP_NS + fixed_ns) / pace->ns_per_group));
  uint64_t groups = (uint64_t)MIN(size, (double)(left + pace->wave));
  groups = MAX(groups - groups % pace->wave, pace->wave);
  bool scrap_left = count == 1 && left - MIN(groups, left) < groups / 4;
  return scrap_left ? left : MIN(groups, left);
}

uint64_t policy_largest_batch(uint64_t groups, uint64_t expected_ns) {
  enum { UNKNOWN_PARTS = 128 };
  uint64_t parts = expected_ns ? 2 * expected_ns / (3 * (uint64_t)POLICY_BATCH_NS) : UNKNOWN_PARTS;
  return howmany(groups, MAX(parts, 1));
}

uint64_t policy_largest_shared_batch(uint64_t groups, uint64_t expected_ns) {
  enum { MOST_PARTS = 128 };
  uint64_t parts = MIN(MAX(expected_ns / SHORTEST_BATCH_NS, 1), MOST_PARTS);
  return MIN(policy_largest_batch(groups, expected_ns), howmany(groups, expected_ns ? parts : 1));
}

bool policy_spread_pays(uint64_t alone_ns, size_t devices, uint64_t setup_ns) {
  return devices > 1 && alone_ns / devices + setup_ns + COORDINATION_NS < alone_ns - alone_ns / 5;
}

bool policy_variant_pays(uint64_t spent_ns) {
  return spent_ns >= VARIANT_BUILD_NS;
}

uint64_t policy_transfer_ns(uint64_t bytes) {
  return bytes / TRANSFER_BYTES_PER_NS;
}

static uint64_t candidate_cost(const struct candidate *candidate) {
  return candidate->placed_ns + policy_transfer_ns(candidate->distance_bytes) +
         (candidate->has_worker ? 0 : NEW_WORKER_NS);
}

size_t policy_place(const struct candidate *candidates, size_t count) {
  size_t best = 0;
  for (size_t i = 1; i < count; i++)
    if (candidate_cost(&candidates[i]) < candidate_cost(&candidates[best]))
      best = i;
  return best;
}
