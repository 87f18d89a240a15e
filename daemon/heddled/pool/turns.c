#include "daemon/heddled/pool/turns.h"

#include "daemon/heddled/clients/user.h"
#include "proto/base/alloc.h"

#include <stdlib.h>
#include <sys/param.h>
#include <utlist.h>

enum { MAX_TURN_STEPS = 256 };
#define ANTICIPATION MILLISECOND

struct turn {
  struct seat *seat; /* holds a reference to its owner */
  struct worker *worker;
  struct claim claim;
  uint64_t since;
  uint64_t estimate_ns;
  uint64_t used_ns;
  unsigned steps;
  unsigned steps_left;
  struct turn *prev, *next;
};

/* One device's bids in this pass, with their claims side by side. */
struct auction {
  struct bid **bids;
  struct claim *claims;
  size_t count;
  size_t capacity;

  /* A client that waits for each kernel has no bid in at the moment when its kernel ends, and would
   * lose the device to a long batch every time. So a bid is entered for it, briefly. */
  struct seat *awaited; /* holds a reference to its owner */
  int awaited_priority;
  uint64_t awaited_until;
};

static struct auction auctions[MAX_DEVICES];

bool turns_open(struct worker *worker, const void *queue) {
  if (!worker->turns)
    return true;
  if (worker->queue != queue) {
    worker->contended_pass = loop_pass;
    return false;
  }
  return !worker->turns->next && worker->contended_pass + 1 < loop_pass;
}

static struct claim claim_of(struct seat *seat, int priority, uint64_t since) {
  return (struct claim){&seat->owner->user->accounts[seat->device->id],
                        &seat->accounts[priority + 1], priority, since};
}

static void enter(struct auction *auction, struct bid *bid, struct claim claim) {
  if (auction->count == auction->capacity) {
    auction->capacity = 2 * auction->capacity + 8;
    auction->bids = xresize(auction->bids, auction->capacity, sizeof(struct bid *));
    auction->claims = xresize(auction->claims, auction->capacity, sizeof *auction->claims);
  }
  auction->bids[auction->count] = bid;
  auction->claims[auction->count++] = claim;
}

static void stop_awaiting(struct auction *auction) {
  if (auction->awaited)
    owner_drop(auction->awaited->owner);
  auction->awaited = NULL;
}

void turns_bid(struct bid *bid) {
  struct auction *auction = &auctions[bid->seat->device->id];
  if (!bid->since)
    bid->since = loop_now;
  if (auction->awaited == bid->seat)
    stop_awaiting(auction);
  enter(auction, bid, claim_of(bid->seat, bid->priority, bid->since));
}

static bool admits(const struct device *device, const struct bid *bid) {
  static struct occupant *others;
  static size_t capacity;
  if (!others || capacity < device->worker_count) {
    capacity = device->worker_count;
    others = xresize(others, capacity, sizeof *others);
  }
  size_t count = 0;
  const struct worker *worker;
  DL_FOREACH (device->workers, worker) {
    const struct turn *turn = worker->turns;
    if (turn && worker != bid->seat->worker)
      others[count++] = (struct occupant){
          MAX(turn->estimate_ns, turn->next ? turn->next->estimate_ns : 0), turn->since};
  }
  uint64_t retry_at;
  if (policy_admits(others, count, bid->estimate_ns, loop_now, &retry_at))
    return true;
  loop_wake_at(retry_at);
  return false;
}

static void close_turn(struct turn *turn) {
  struct worker *worker = turn->worker;
  DL_DELETE(worker->turns, turn);
  if (worker->turns)
    worker->turns->since = loop_now;
  owner_drop(turn->seat->owner);
  free(turn);
}

static void grant(struct device *device, struct bid *bid, struct claim claim) {
  struct worker *worker = bid->seat->worker;
  if (!worker->turns) {
    worker->queue = bid->queue;
    worker->failure_group++;
  }
  struct turn *turn = xalloc(1, sizeof *turn);
  *turn = (struct turn){.seat = bid->seat, .worker = worker, .claim = claim, .since = loop_now};
  owner_retain(bid->seat->owner);
  DL_APPEND(worker->turns, turn);
  bid->since = 0;
  bid->won(bid, turn);
  if (!turn->steps) {
    close_turn(turn);
    return;
  }
  turn->seat->served = true;
  policy_grant(&device->account, &claim);
  policy_charge(&claim, (int64_t)turn->estimate_ns);
  worker_flush(worker);
}

static void hold_auction(struct device *device, struct auction *auction) {
  if (auction->awaited && loop_due(auction->awaited_until))
    stop_awaiting(auction);
  if (auction->awaited)
    enter(auction, NULL, claim_of(auction->awaited, auction->awaited_priority, UINT64_MAX));

  while (auction->count) {
    size_t winner = policy_pick(&device->account, auction->claims, auction->count);
    struct bid *bid = auction->bids[winner];
    struct claim claim = auction->claims[winner];
    bool open = bid && turns_open(bid->seat->worker, bid->queue);
    if (!bid || (open && !admits(device, bid)))
      break;
    auction->count--;
    auction->bids[winner] = auction->bids[auction->count];
    auction->claims[winner] = auction->claims[auction->count];
    if (open)
      grant(device, bid, claim);
  }
  auction->count = 0;
}

void turns_award(void) {
  for (uint32_t id = 0; id < device_count; id++)
    hold_auction(&devices[id], &auctions[id]);
}

void turn_add(struct turn *turn, uint64_t estimate_ns) {
  turn->estimate_ns += MAX(estimate_ns, POLICY_STEP_NS);
  turn->steps++;
  turn->steps_left++;
}

bool turn_has_room(const struct turn *turn) {
  return turn->steps < MAX_TURN_STEPS && turn->estimate_ns < POLICY_RUN_NS;
}

bool turn_is_current(const struct turn *turn) {
  return turn->worker->turns == turn;
}

void turn_step_ended(struct turn *turn, const struct outcome *outcome, bool more_soon) {
  turn->used_ns +=
      policy_step_cost(turn->estimate_ns / turn->steps, outcome->ended_ns - outcome->started_ns);
  if (--turn->steps_left)
    return;
  if (outcome->worker->dead)
    turn->used_ns = loop_now - turn->since;
  policy_charge(&turn->claim, (int64_t)turn->used_ns - (int64_t)turn->estimate_ns);

  struct device *device = turn->seat->device;
  struct auction *auction = &auctions[device->id];
  bool shared = false;
  const struct worker *worker;
  DL_FOREACH (device->workers, worker)
    shared |= worker != turn->worker && worker->seat && worker->seat->wanted_pass + 1 >= loop_pass;
  if (shared && more_soon && turn->used_ns > POLICY_TINY_NS) {
    stop_awaiting(auction);
    owner_retain(turn->seat->owner);
    auction->awaited = turn->seat;
    auction->awaited_priority = turn->claim.priority;
    auction->awaited_until = loop_now + ANTICIPATION;
  }
  close_turn(turn);
}
