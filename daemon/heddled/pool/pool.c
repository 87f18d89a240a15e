#include "daemon/heddled/pool/pool.h"

#include "daemon/heddled/clients/user.h"
#include "daemon/heddled/devices/deadline.h"
#include "daemon/heddled/pool/rescue.h"
#include "daemon/heddled/queue/waiters.h"
#include "proto/base/alloc.h"

#include <stdlib.h>
#include <utlist.h>

#define SPARE_WORKER_LIFE (60 * SECOND)
#define LAST_WORKER_LIFE (900 * SECOND)
/* A worker that takes longer than this to be given up is not counted on. */
#define DRAIN_PATIENCE (100 * MILLISECOND)

struct owner *owner_create(struct user *user) {
  struct owner *owner = xalloc(1, sizeof *owner + device_count * sizeof *owner->seats);
  owner->references = 1;
  owner->user = user;
  for (uint32_t id = 0; id < device_count; id++)
    owner->seats[id] = (struct seat){.owner = owner, .device = &devices[id]};
  return owner;
}

struct owner *owner_retain(struct owner *owner) {
  owner->references++;
  return owner;
}

static void leave_line(struct seat *seat) {
  if (seat->waiting)
    DL_DELETE(seat->device->waiting, seat);
  seat->waiting = false;
}

static void assign(struct seat *seat, struct worker *worker) {
  leave_line(seat);
  seat->worker = worker;
  seat->served = false;
  seat->wanted_pass = loop_pass;
  worker->seat = seat;
  worker->since = loop_now;
}

static void vacate(struct seat *seat) {
  struct worker *worker = seat->worker;
  seat->worker = NULL;
  worker->seat = NULL;
  worker->since = loop_now;
  worker->draining = false;
  worker->writing_back = true;
  loop_again();
}

void owner_drop(struct owner *owner) {
  if (!owner || --owner->references)
    return;
  for (struct seat *seat = owner->seats; seat < owner->seats + device_count; seat++) {
    leave_line(seat);
    if (seat->worker)
      vacate(seat);
    problem_clear(&seat->problem);
    free(seat->loss);
  }
  free(owner);
}

void pool_forget(struct worker *worker, const char *cause) {
  struct seat *seat = worker->seat;
  if (!seat)
    return;
  if (!worker->ready)
    problem_set(&seat->problem, HD__STATUS__DEVICE_FAILED, "device %u cannot be used: %s",
                worker->device->id, cause);
  free(seat->loss);
  seat->loss = xstrdup(cause);
  seat->worker = NULL;
}

/* Whether nobody has it, and it has been told to save all that its last owner left. */
static bool is_free(struct worker *worker) {
  if (worker->seat || worker_is_ending(worker))
    return false;
  if (worker->writing_back)
    worker->writing_back = !replicas_write_back(worker);
  return !worker->writing_back;
}

static struct worker *find_warm(const struct seat *seat, uint64_t program,
                                const struct uses *uses) {
  /* Loading a program takes about as long as moving this much. */
  const uint64_t program_bytes = 64 << 20;
  struct worker *best = NULL;
  uint64_t best_distance = UINT64_MAX;
  struct worker *worker;
  DL_FOREACH (seat->device->workers, worker) {
    if (worker->user != seat->owner->user || !is_free(worker) || worker_worn_out(worker))
      continue;
    uint64_t distance = (uses ? uses_distance(uses, worker, seat->device->in_place) : 0) +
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
static uint64_t stretched(const struct seat *seat, uint64_t limit) {
  for (uint32_t id = 0; id < device_count; id++)
    if (seat->owner->seats[id].pins)
      return 2 * limit;
  return limit;
}

static bool user_has_all_it_may(const struct seat *seat) {
  size_t counted = 0;
  const struct worker *worker;
  DL_FOREACH (seat->device->workers, worker)
    counted += worker->user == seat->owner->user;
  return counted >= stretched(seat, user_limits(seat->owner->user)->workers);
}

static bool may_start_worker(const struct seat *seat) {
  size_t counted = 0;
  const struct worker *worker;
  DL_FOREACH (seat->device->workers, worker)
    counted += !worker->seat || !worker->seat->resumables;
  return counted < stretched(seat, config.max_workers) && !user_has_all_it_may(seat);
}

/* False if the seat has to wait. */
static bool try_to_seat(struct seat *seat, uint64_t program, const struct uses *uses) {
  struct worker *worker = find_warm(seat, program, uses);
  if (!worker && !may_start_worker(seat))
    return false;
  if (!worker)
    worker = worker_start(seat->device, seat->owner->user, &seat->problem);
  if (worker)
    assign(seat, worker);
  else
    leave_line(seat);
  return true;
}

enum readiness pool_worker(struct seat *seat, uint64_t program, const struct uses *uses,
                           struct worker **found, struct problem *problem) {
  seat->wanted_pass = loop_pass;
  if (!seat->worker && !seat->waiting && !seat->problem.status &&
      (seat->device->waiting || !try_to_seat(seat, program, uses))) {
    seat->waiting = true;
    DL_APPEND(seat->device->waiting, seat);
  }
  if (seat->problem.status) {
    problem_copy(problem, &seat->problem);
    problem_clear(&seat->problem);
    return FAILED;
  }
  struct worker *worker = seat->worker;
  if (!worker || !worker->ready || worker->draining || worker_is_ending(worker))
    return NOT_YET;
  *found = worker;
  return READY;
}

/* An owner keeps a new worker until it has used it, or stopped asking. */
static bool may_be_taken(const struct worker *worker) {
  const struct seat *seat = worker->seat;
  return seat && worker->ready && !worker->draining && !worker_is_ending(worker) && !seat->pins &&
         (seat->served || (seat->wanted_pass < loop_pass && !worker_has_steps(worker)));
}

static bool better_victim(const struct worker *a, const struct worker *b) {
  if (!b || worker_has_steps(a) != worker_has_steps(b))
    return !b || !worker_has_steps(a);
  return a->since < b->since;
}

/* Sees to it that one worker is on its way to the line: with `whose`, one of that user's. */
static void make_room(struct device *device, const struct user *whose) {
  struct worker *victim = NULL;
  struct worker *worker;
  loop_wake_at(loop_now + DRAIN_PATIENCE);
  DL_FOREACH (device->workers, worker) {
    if (whose && worker->user != whose)
      continue;
    if (is_free(worker) && !worker_has_steps(worker))
      worker_kill(worker, "another user needs its place");
    bool leaving = !worker->seat || worker->draining;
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

static void serve_line(struct device *device) {
  struct seat *seat;
  struct seat *next;
  DL_FOREACH_SAFE (device->waiting, seat, next)
    if (try_to_seat(seat, 0, NULL))
      loop_again();
  bool crowded = false;
  const struct user *last = NULL;
  DL_FOREACH (device->waiting, seat) {
    if (seat->owner->user == last)
      continue;
    last = seat->owner->user;
    if (user_has_all_it_may(seat))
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
    if (other != worker && other->user == worker->user && !other->seat &&
        !worker_is_ending(other) && other->since >= worker->since)
      return true;
  return false;
}

static bool has_outlived_its_use(const struct worker *worker) {
  return worker_worn_out(worker) ||
         (loop_due(worker->since + SPARE_WORKER_LIFE) &&
          (has_younger_twin(worker) || loop_due(worker->since + LAST_WORKER_LIFE)));
}

static void tend(struct worker *worker) {
  if (worker->rescue && !worker->helper.killed)
    rescue_advance(worker);
  if (worker_is_ending(worker))
    return;
  if (!worker->ready && loop_due(worker->since + WORKER_START_LIMIT))
    worker_kill(worker, "its driver did not start in time");
  if (!worker->printer || !job_output_congested(worker->printer))
    helper_resume_output(&worker->helper);
  if (worker->draining && !worker_has_steps(worker))
    vacate(worker->seat);
  if (is_free(worker) && !worker_has_steps(worker) && has_outlived_its_use(worker))
    worker_kill(worker, "it was no longer needed");
}

void pool_advance(void) {
  for (struct device *device = devices; device < devices + device_count; device++) {
    struct worker *worker;
    DL_FOREACH (device->workers, worker)
      tend(worker);
    serve_line(device);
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
  if (worker_has_steps(worker))
    return "busy";
  return worker->seat ? "assigned" : "warm";
}
