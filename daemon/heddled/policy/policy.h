/* The scheduler's decisions: who runs next, how large a batch is, and where a job goes. They are
 * pure functions over plain structs, with no clock and no I/O, so tests/unit/heddled can simulate
 * long runs in a moment. All times are in nanoseconds.
 *
 * Device time is given out in *turns*. A turn is one batch of a long job, or a run of short
 * commands. A running kernel cannot be preempted, so sharing rests on keeping turns short and
 * choosing well who has the next.
 *
 * That choice is fair queueing on two levels. Each device has an account for every user, and each
 * user has one for every client. An account holds virtual time: the device time used, which for a
 * client is weighted by its priority. The next turn goes to the user whose account is lowest, and
 * among that user's clients to the lowest one. So more connections gain a user nothing.
 *
 * For example, Ann runs a long job in batches of 60 ms, while Bob launches kernels of 2 ms:
 *
 *     Ann    Bob    the next turn goes to
 *       0      0    Ann, who asked first
 *      60      0    Bob, thirty times over
 *      60     60    Ann, who has waited longer
 *     120     60    Bob again
 *
 * Each gets half of the device, and Bob never waits for more than one batch. Had Bob been idle for
 * an hour, he would not get the device for an hour in return: an account counts as at most 10 ms
 * below that of the last one served. Likewise one very long turn costs at most 200 ms of debt. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
  POLICY_BATCH_NS = 60000000,     /* what a batch should take */
  POLICY_LONG_JOB_NS = 100000000, /* a job on one device is cut into batches from this length */
  POLICY_RUN_NS = 2000000,        /* short commands are coalesced up to this */
  POLICY_OPERATION_NS = 5000,     /* what even an empty launch costs its device */
  POLICY_TINY_NS = 1000000,       /* a turn this short need not wait for a long one to end */
};

/* Much of a GPU stands idle as each launch ends: about 2 ms on an H200. So its batches are as long
 * as they can be and still end within the 90 ms that a cancelled job is given. */
enum { POLICY_GPU_BATCH_NS = 86000000 };

/* ---- Fair share ---- */

/* `used` is virtual time. A device's account stands above its users', and a user's above its
 * clients'. `floor` is the `used` of the last account below this one to get a turn. Accounts are
 * held near the floor above them, so idleness earns little credit and a long turn little debt.
 */
struct account {
  int64_t used;
  int64_t floor;
  int64_t ceiling; /* on `used`; fixed when a turn is granted, so that the others can catch up */
};

/* A client's wish for a turn, as the accounts that would pay for it. */ struct claim {
  struct account *user;
  struct account *client; /* one for each priority */
  int priority;           /* -1, 0 or 1; each level is worth eight times the share */
  uint64_t since;         /* breaks ties */
};

/* The index of the claim to serve next. `count` is above zero. */
size_t policy_pick(const struct account *device, const struct claim *claims, size_t count);

/* Records that the claim has been given a turn. */
void policy_grant(struct account *device, const struct claim *claim);

/* A turn is charged its estimate when it starts, and the difference when it ends. */
void policy_charge(const struct claim *claim, int64_t device_ns);

/* Returns what to charge for an operation that was expected to take `estimate_ns`. The measured
 * time of a tiny one is mostly luck, such as being preempted, which would make equal clients'
 * shares unequal. */
uint64_t policy_operation_cost(uint64_t estimate_ns, uint64_t measured_ns);

/* ---- Admission ---- */

/* Another worker's turns on the device. */
struct occupant {
  uint64_t estimate_ns;
  uint64_t since; /* when the oldest of them began */
};

/* After this time a turn no longer holds up others: it may never end, so they run beside it. */
uint64_t policy_overdue_at(struct occupant occupant);

/* Whether a turn may start now. If not, `*retry_at` is when time alone could change that. */
bool policy_admits(const struct occupant *others, size_t count, uint64_t estimate_ns, uint64_t now,
                   uint64_t *retry_at);

/* ---- Batches ---- */

/* How a device is getting on with a job. */
struct pace {
  uint32_t kind; /* devices of one nonzero kind are alike, however their batches differ */
  bool gpu;
  uint64_t wave;            /* the groups that it runs at once; no batch is smaller */
  double ns_per_group;      /* in the last batch; 0 if unknown */
  double best_ns_per_group; /* in the last two batches; 0 until there have been two */
  uint64_t last_groups;     /* 0 before the first batch */
  uint64_t fixed_ns;        /* what the last batch cost beside its groups */
};

/* `fixed_ns` is the part of `elapsed_ns` that a batch of any size would have cost. */
void policy_observe(struct pace *pace, uint64_t groups, uint64_t elapsed_ns, uint64_t fixed_ns);

/* The size of the next batch for `paces[self]`, out of `left` groups. `most` bounds it unless a
 * wave is more, or so few would take less than a round trip or the fixed cost. 0 means that the
 * others would be done before this device had run one wave. */
uint64_t policy_batch(const struct pace *paces, size_t count, size_t self, uint64_t left,
                      uint64_t most);

/* A bound on batches that keeps a cheap stretch of a job from leading to a huge batch just as an
 * expensive one begins. `expected_ns` is for the whole job on one device, or 0 if unknown. */
uint64_t policy_largest_batch(uint64_t groups, uint64_t expected_ns);

/* The same for a job on several devices, where one long batch near the end leaves the others idle.
 */
uint64_t policy_largest_shared_batch(uint64_t groups, uint64_t expected_ns);

/* ---- Placement ---- */

/* Whether `devices` equal devices would clearly beat one, if they need `setup_ns` more. */
bool policy_spread_pays(uint64_t alone_ns, size_t devices, uint64_t setup_ns);

/* Whether a build with a prelude is worth making, once jobs that it would let us cut have run, or
 * will have run, for `spent_ns`. */
bool policy_variant_pays(uint64_t spent_ns);

uint64_t policy_transfer_ns(uint64_t bytes);

struct candidate {
  uint64_t placed_ns;      /* work already placed there */
  uint64_t distance_bytes; /* data that would have to move */
  bool has_worker;
};

/* The index of the best candidate for a job. `count` is above zero. */
size_t policy_place(const struct candidate *candidates, size_t count);
