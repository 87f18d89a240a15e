#include "daemon/heddled/pool/pool.h"

#include "daemon/heddled/clients/user.h"
#include "daemon/heddled/devices/deadline.h"
#include "daemon/heddled/pool/rescue.h"
#include "proto/base/alloc.h"

#include <stdlib.h>
#include <utlist.h>

#define SPARE_WORKER_LIFE (60 * SECOND)
#define LAST_WORKER_LIFE (900 * SECOND)
/* A worker that takes longer than this to be given up is not counted on. */
#define DRAIN_PATIENCE (100 * MILLISECOND)
/* About what a new worker costs on PoCL, which loads its library for the first build. */
#define BORROW_PATIENCE (600 * MILLISECOND)
/* A shorter build is left to end, since that keeps a warm worker. */
#define UNWANTED_BUILD_PATIENCE (500 * MILLISECOND)

struct owner *owner_create(struct user *user) {
  static uint64_t last_serial;
  struct owner *owner = xalloc(1, sizeof *owner + device_count * sizeof *owner->slots);
  owner->references = 1;
  owner->serial = ++last_serial;
  owner->user = user;
  for (uint32_t id = 0; id < device_count; id++)
    owner->slots[id] = (struct worker_slot){.owner = owner, .device = &devices[id]};
  return owner;
}

struct owner *owner_retain(struct owner *owner) {
  owner->references++;
  return owner;
}

static void stop_waiting(struct worker_slot *slot) {
  if (slot->waiting)
    DL_DELETE(slot->device->waiting, slot);
  slot->waiting = false;
}

static void assign(struct worker_slot *slot, struct worker *worker) {
  stop_waiting(slot);
  slot->worker = worker;
  slot->served = false;
  slot->wanted_pass = loop_pass;
  worker->slot = slot;
  worker->since = loop_now;
}

static void vacate(struct worker_slot *slot) {
  struct worker *worker = slot->worker;
  slot->worker = NULL;
  worker->slot = NULL;
  worker->since = loop_now;
  worker->draining = false;
  worker->writing_back = true;
  loop_again();
}

static void hand_over(struct worker_slot *from, struct worker_slot *to) {
  assign(to, from->worker);
  from->worker = NULL;
  loop_again();
}

static void end_loan(struct worker_slot *slot) {
  struct worker_slot *lender = slot->lender;
  if (slot->worker && slot->worker->ready && !slot->worker->draining &&
      !worker_is_ending(slot->worker) && !lender->worker)
    hand_over(slot, lender);
  owner_drop(lender->owner);
}

void owner_drop(struct owner *owner) {
  if (!owner || --owner->references)
    return;
  for (struct worker_slot *slot = owner->slots; slot < owner->slots + device_count; slot++) {
    stop_waiting(slot);
    if (slot->lender)
      end_loan(slot);
    if (slot->worker)
      vacate(slot);
    problem_clear(&slot->problem);
    free(slot->loss);
  }
  free(owner);
}

void pin_take(struct pin *pin, struct worker *worker, bool indefinite) {
  *pin = (struct pin){worker->slot, worker->serial, indefinite};
  worker->pins++;
  worker->indefinite_pins += indefinite;
}

struct worker *pin_worker(const struct pin *pin) {
  struct worker *worker = pin->slot ? pin->slot->worker : NULL;
  return worker && worker->serial == pin->worker_serial && !worker->dead ? worker : NULL;
}

void pin_release(struct pin *pin) {
  struct worker *worker = pin_worker(pin);
  if (worker) {
    worker->pins--;
    worker->indefinite_pins -= pin->indefinite;
  }
  *pin = (struct pin){0};
}

static void forget_worker(struct worker *worker, const char *cause) {
  AUTO_FREE char *loss = xformat("the worker that held them ended: %s", cause);
  replicas_lose(worker, loss);
  struct worker_slot *slot = worker->slot;
  if (!slot)
    return;
  if (!worker->ready)
    problem_set(&slot->problem, HD__STATUS__DEVICE_FAILED, "device %u cannot be used: %s",
                worker->device->id, cause);
  free(slot->loss);
  slot->loss = xstrdup(cause);
  slot->worker = NULL;
}

/* Whether nobody has it, and it has been told to save all that its last owner left. */
static bool is_free(struct worker *worker) {
  if (worker->slot || worker_is_ending(worker))
    return false;
  if (worker->writing_back)
    worker->writing_back = !replicas_write_back(worker);
  return !worker->writing_back;
}

static struct worker *find_warm(const struct worker_slot *slot, uint64_t program,
                                const struct uses *uses) {
  /* Loading a program takes about as long as moving this much. */
  const uint64_t program_bytes = 64 << 20;
  struct worker *best = NULL;
  uint64_t best_distance = UINT64_MAX;
  struct worker *worker;
  DL_FOREACH (slot->device->workers, worker) {
    if (worker->user != slot->owner->user || !is_free(worker) || worker_worn_out(worker))
      continue;
    uint64_t distance = (uses ? uses_distance(uses, worker, slot->device->in_place) : 0) +
                        (worker_program(worker, program) ? 0 : program_bytes) + !worker->ready;
    if (distance < best_distance) {
      best = worker;
      best_distance = distance;
    }
  }
  return best;
}

/* Two jobs that each hold a worker which the other needs would wait for ever, so a job that holds
 * one may pass the limit. */
static uint64_t stretched(const struct worker_slot *slot, uint64_t limit) {
  for (uint32_t id = 0; id < device_count; id++) {
    const struct worker *held = slot->owner->slots[id].worker;
    if (held && held->pins)
      return 2 * limit;
  }
  return limit;
}

static bool user_has_all_it_may(const struct worker_slot *slot) {
  size_t counted = 0;
  const struct worker *worker;
  DL_FOREACH (slot->device->workers, worker)
    counted += worker->user == slot->owner->user;
  return counted >= stretched(slot, user_limits(slot->owner->user)->workers);
}

static bool may_start_worker(const struct worker_slot *slot) {
  size_t counted = 0;
  const struct worker *worker;
  DL_FOREACH (slot->device->workers, worker)
    counted += !worker->indefinite_pins;
  return counted < stretched(slot, config.max_workers) && !user_has_all_it_may(slot);
}

/* Returns false if the slot has to wait. */
static bool try_to_fill(struct worker_slot *slot, uint64_t program, const struct uses *uses) {
  static const struct worker_callbacks callbacks = {rescue_take, rescue_end, forget_worker};
  struct worker *worker = find_warm(slot, program, uses);
  if (!worker && !may_start_worker(slot))
    return false;
  if (!worker)
    worker = worker_start(slot->device, slot->owner->user, &callbacks, &slot->problem);
  if (worker)
    assign(slot, worker);
  else
    stop_waiting(slot);
  return true;
}

enum readiness pool_worker(struct worker_slot *slot, uint64_t program, const struct uses *uses,
                           struct worker **found, struct problem *problem) {
  slot->wanted_pass = loop_pass;
  if (!slot->worker && !slot->waiting && !slot->problem.status &&
      (slot->device->waiting || !try_to_fill(slot, program, uses))) {
    slot->waiting = true;
    DL_APPEND(slot->device->waiting, slot);
  }
  if (slot->problem.status) {
    problem_copy(problem, &slot->problem);
    problem_clear(&slot->problem);
    return FAILED;
  }
  struct worker *worker = slot->worker;
  if (!worker || !worker->ready || worker->draining || worker_is_ending(worker))
    return NOT_YET;
  *found = worker;
  return READY;
}

/* Whether its owner would lose nothing if it died. */
static bool is_expendable(const struct worker *worker) {
  const struct replica *replica;
  DL_FOREACH2 (worker->replicas, replica, worker_next)
    if (replica_dirty(replica))
      return false;
  return !worker->pins;
}

/* That owner's worker on the slot's device, if it could be lent once it is idle. */
static struct worker *find_lendable(const struct worker_slot *slot, uint64_t lender) {
  struct worker *worker;
  DL_FOREACH (slot->device->workers, worker)
    if (worker->slot && worker->slot->owner->serial == lender)
      break;
  return worker && !worker->draining && !worker_is_ending(worker) && !worker_worn_out(worker) &&
                 is_expendable(worker)
             ? worker
             : NULL;
}

/* Returns NOT_YET while it is better to wait for the lender than to start another worker. */
static enum readiness try_to_borrow(struct worker_slot *slot, uint64_t lender, uint64_t program) {
  struct worker *worker = find_lendable(slot, lender);
  if (!worker)
    return READY;
  if (worker->ready && !worker_has_operations(worker) && worker->slot->wanted_pass < loop_pass) {
    slot->lender = worker->slot;
    owner_retain(slot->lender->owner);
    hand_over(slot->lender, slot);
    return READY;
  }
  if (!slot->borrow_until)
    slot->borrow_until = loop_now + BORROW_PATIENCE;
  return find_warm(slot, program, NULL) || loop_due(slot->borrow_until) ? READY : NOT_YET;
}

enum readiness pool_borrow(struct worker_slot *slot, uint64_t lender, uint64_t program,
                           struct worker **found, struct problem *problem) {
  if (!slot->worker && !slot->waiting && !slot->lender)
    AWAIT(try_to_borrow(slot, lender, program));
  return pool_worker(slot, program, NULL, found, problem);
}

/* An owner keeps a new worker until it has used it, or stopped inspecting. */
static bool may_be_taken(const struct worker *worker) {
  const struct worker_slot *slot = worker->slot;
  return slot && worker->ready && !worker->draining && !worker_is_ending(worker) && !worker->pins &&
         (slot->served || (slot->wanted_pass + 1 < loop_pass && !worker_has_operations(worker)));
}

static bool better_victim(const struct worker *a, const struct worker *b) {
  if (!b || worker_has_operations(a) != worker_has_operations(b))
    return !b || !worker_has_operations(a);
  return a->since < b->since;
}

/* Makes sure that one worker is on its way out, for the sake of the slots that wait. If `whose` is
 * given, it is one of that user's. */
static void make_room(struct device *device, const struct user *whose) {
  struct worker *victim = NULL;
  struct worker *worker;
  loop_wake_at(loop_now + DRAIN_PATIENCE);
  DL_FOREACH (device->workers, worker) {
    if (whose && worker->user != whose)
      continue;
    if (is_free(worker) && !worker_has_operations(worker))
      worker_kill(worker, "another user needs its place");
    bool leaving = !worker->slot || worker->draining;
    if (worker_is_ending(worker) || (leaving && loop_now < worker->since + DRAIN_PATIENCE))
      return;
    if (may_be_taken(worker) && better_victim(worker, victim))
      victim = worker;
  }
  if (victim) {
    victim->draining = true;
    victim->since = loop_now;
    loop_again();
  }
}

static void serve_waiting(struct device *device) {
  struct worker_slot *slot;
  struct worker_slot *next;
  DL_FOREACH_SAFE (device->waiting, slot, next)
    if (try_to_fill(slot, 0, NULL))
      loop_again();
  bool crowded = false;
  const struct user *last = NULL;
  DL_FOREACH (device->waiting, slot) {
    if (slot->owner->user == last)
      continue;
    last = slot->owner->user;
    if (user_has_all_it_may(slot))
      make_room(device, last);
    else
      crowded = true;
  }
  if (crowded)
    make_room(device, NULL);
}

static bool has_younger_twin(const struct worker *worker) {
  const struct worker *other;
  DL_FOREACH (worker->device->workers, other)
    if (other != worker && other->user == worker->user && !other->slot &&
        !worker_is_ending(other) && other->since >= worker->since)
      return true;
  return false;
}

static bool has_outlived_its_use(const struct worker *worker) {
  return worker_worn_out(worker) ||
         (loop_due(worker->since + SPARE_WORKER_LIFE) &&
          (has_younger_twin(worker) || loop_due(worker->since + LAST_WORKER_LIFE)));
}

/* Only the end of its process stops a driver's build, so the worker must have no data to lose. */
static bool builds_for_nobody(const struct worker *worker) {
  if ((worker->slot && !worker->slot->owner->abandoned) ||
      !(worker->building || worker_is_loading(worker)))
    return false;
  const struct replica *replica;
  DL_FOREACH2 (worker->replicas, replica, worker_next)
    if (replica->allocation->outlives && replica_dirty(replica))
      return false;
  return worker->answered_at && loop_due(worker->answered_at + UNWANTED_BUILD_PATIENCE);
}

static void tend(struct worker *worker) {
  if (worker->rescue && !worker->helper.killed)
    rescue_advance(worker);
  if (worker_is_ending(worker))
    return;
  if (!worker->ready && loop_due(worker->since + WORKER_START_LIMIT))
    worker_kill(worker, "its driver did not start in time");
  if (builds_for_nobody(worker))
    worker_kill(worker, "nobody waited for its build");
  if (!worker_output_congested(worker))
    helper_resume_output(&worker->helper);
  if (worker->draining && !worker_has_operations(worker))
    vacate(worker->slot);
  if (is_free(worker) && !worker_has_operations(worker) && has_outlived_its_use(worker))
    worker_kill(worker, "it was no longer needed");
}

void pool_advance(void) {
  for (struct device *device = devices; device < devices + device_count; device++) {
    struct worker *worker;
    DL_FOREACH (device->workers, worker)
      tend(worker);
    serve_waiting(device);
    DL_FOREACH (device->workers, worker) {
      worker_flush(worker);
      if (!worker_is_ending(worker))
        deadline_enforce(worker);
    }
  }
}

const char *pool_worker_state(const struct worker *worker) {
  if (worker_is_ending(worker))
    return "stopping";
  if (!worker->ready)
    return "starting";
  if (worker_has_operations(worker))
    return "busy";
  return worker->slot ? "assigned" : "warm";
}
