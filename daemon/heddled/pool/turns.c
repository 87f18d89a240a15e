#include "daemon/heddled/pool/turns.h"

#include "daemon/heddled/clients/user.h"
#include "proto/base/alloc.h"

#include <stdlib.h>
#include <sys/param.h>
#include <utlist.h>

enum { MAX_TURN_OPERATIONS = 256 };
#define ANTICIPATION MILLISECOND

struct turn {
  struct worker_slot *slot; /* holds a reference to its owner */
  struct worker *worker;
  struct claim claim;
  uint64_t since;
  uint64_t estimate_ns;
  uint64_t used_ns;
  unsigned operations;
  unsigned operations_left;
  struct turn *prev, *next;
};

/* One device's requests in this pass, with their claims side by side. */
struct arbiter {
  struct turn_request **requests;
  struct claim *claims;
  size_t count;
  size_t capacity;

  /* A client that waits for each kernel has no request at the moment when its kernel ends, and
   * would lose the device to a long batch every time. So a request is entered for it, briefly. */
  struct worker_slot *awaited; /* holds a reference to its owner */
  int awaited_priority;
  uint64_t awaited_until;
};

static struct arbiter arbiters[MAX_DEVICES];

bool turns_open(struct worker *worker, const struct queue_view *queue) {
  if (!worker->turns)
    return true;
  if (worker->queue != queue) {
    worker->contended_pass = loop_pass;
    return false;
  }
  return !worker->turns->next && worker->contended_pass + 1 < loop_pass;
}

static struct claim claim_of(struct worker_slot *slot, int priority, uint64_t since) {
  return (struct claim){&slot->owner->user->accounts[slot->device->id],
                        &slot->accounts[priority + 1], priority, since};
}

static void enter(struct arbiter *arbiter, struct turn_request *request, struct claim claim) {
  if (arbiter->count == arbiter->capacity) {
    arbiter->capacity = 2 * arbiter->capacity + 8;
    arbiter->requests =
        xresize(arbiter->requests, arbiter->capacity, sizeof(struct turn_request *));
    arbiter->claims = xresize(arbiter->claims, arbiter->capacity, sizeof *arbiter->claims);
  }
  arbiter->requests[arbiter->count] = request;
  arbiter->claims[arbiter->count++] = claim;
}

static void stop_awaiting(struct arbiter *arbiter) {
  if (arbiter->awaited)
    owner_drop(arbiter->awaited->owner);
  arbiter->awaited = NULL;
}

void turns_request(struct turn_request *request) {
  struct arbiter *arbiter = &arbiters[request->slot->device->id];
  if (!request->since)
    request->since = loop_now;
  if (arbiter->awaited == request->slot)
    stop_awaiting(arbiter);
  enter(arbiter, request, claim_of(request->slot, request->priority, request->since));
}

static bool admits(const struct device *device, const struct turn_request *request) {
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
    if (turn && worker != request->slot->worker)
      others[count++] = (struct occupant){
          MAX(turn->estimate_ns, turn->next ? turn->next->estimate_ns : 0), turn->since};
  }
  uint64_t retry_at;
  if (policy_admits(others, count, request->estimate_ns, loop_now, &retry_at))
    return true;
  loop_wake_at(retry_at);
  return false;
}

static void close_turn(struct turn *turn) {
  struct worker *worker = turn->worker;
  DL_DELETE(worker->turns, turn);
  if (worker->turns)
    worker->turns->since = loop_now;
  owner_drop(turn->slot->owner);
  free(turn);
}

static void grant(struct device *device, struct turn_request *request, struct claim claim) {
  struct worker *worker = request->slot->worker;
  if (!worker->turns) {
    worker->queue = request->queue;
    worker->failure_group++;
  }
  struct turn *turn = xalloc(1, sizeof *turn);
  *turn = (struct turn){.slot = request->slot, .worker = worker, .claim = claim, .since = loop_now};
  owner_retain(request->slot->owner);
  DL_APPEND(worker->turns, turn);
  request->since = 0;
  request->granted(request, turn);
  if (!turn->operations) {
    close_turn(turn);
    return;
  }
  turn->slot->served = true;
  policy_grant(&device->account, &claim);
  policy_charge(&claim, (int64_t)turn->estimate_ns);
  worker_flush(worker);
}

static void arbitrate(struct device *device, struct arbiter *arbiter) {
  if (arbiter->awaited && loop_due(arbiter->awaited_until))
    stop_awaiting(arbiter);
  if (arbiter->awaited)
    enter(arbiter, NULL, claim_of(arbiter->awaited, arbiter->awaited_priority, UINT64_MAX));

  while (arbiter->count) {
    size_t next = policy_pick(&device->account, arbiter->claims, arbiter->count);
    struct turn_request *request = arbiter->requests[next];
    struct claim claim = arbiter->claims[next];
    bool open = request && turns_open(request->slot->worker, request->queue);
    if (!request || (open && !admits(device, request)))
      break;
    arbiter->count--;
    arbiter->requests[next] = arbiter->requests[arbiter->count];
    arbiter->claims[next] = arbiter->claims[arbiter->count];
    if (open)
      grant(device, request, claim);
  }
  arbiter->count = 0;
}

void turns_grant(void) {
  for (uint32_t id = 0; id < device_count; id++)
    arbitrate(&devices[id], &arbiters[id]);
}

void turn_add(struct turn *turn, uint64_t estimate_ns) {
  turn->estimate_ns += MAX(estimate_ns, POLICY_OPERATION_NS);
  turn->operations++;
  turn->operations_left++;
}

bool turn_has_room(const struct turn *turn) {
  return turn->operations < MAX_TURN_OPERATIONS && turn->estimate_ns < POLICY_RUN_NS;
}

bool turn_is_current(const struct turn *turn) {
  return turn->worker->turns == turn;
}

void turn_operation_ended(struct turn *turn, const struct outcome *outcome, bool more_soon) {
  turn->used_ns += policy_operation_cost(turn->estimate_ns / turn->operations,
                                         outcome->ended_ns - outcome->started_ns);
  if (--turn->operations_left)
    return;
  if (outcome->worker->dead)
    turn->used_ns = loop_now - turn->since;
  policy_charge(&turn->claim, (int64_t)turn->used_ns - (int64_t)turn->estimate_ns);

  struct device *device = turn->slot->device;
  struct arbiter *arbiter = &arbiters[device->id];
  bool shared = false;
  const struct worker *worker;
  DL_FOREACH (device->workers, worker)
    shared |= worker != turn->worker && worker->slot && worker->slot->wanted_pass + 1 >= loop_pass;
  if (shared && more_soon && turn->used_ns > POLICY_TINY_NS) {
    stop_awaiting(arbiter);
    owner_retain(turn->slot->owner);
    arbiter->awaited = turn->slot;
    arbiter->awaited_priority = turn->claim.priority;
    arbiter->awaited_until = loop_now + ANTICIPATION;
  }
  close_turn(turn);
}
