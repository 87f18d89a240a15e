/* Who has which worker.
 *
 * An owner (a connection, a detached job or a build) has a slot on each device, and at most one
 * worker in it. A worker that is given up stays warm for the same user, and never passes to
 * another. When a device has as many workers as it may, slots wait in line, and the workers held
 * longest are taken from their owners. Workers that hold resumable jobs are not counted. */
#pragma once

#include "daemon/heddled/buffers/coherence.h"
#include "daemon/heddled/devices/worker.h"

struct worker_slot {
  struct owner *owner;
  struct device *device;
  struct worker *worker;
  char *loss; /* how the last worker in it died, or NULL */
  bool waiting;
  bool served;                /* it has had a turn with this worker */
  uint64_t wanted_pass;       /* when its worker was last asked for */
  struct problem problem;     /* why its worker did not start */
  struct account accounts[3]; /* by priority */
  struct worker_slot *prev, *next;
};

struct owner {
  size_t references;
  struct user *user;
  struct worker_slot slots[];
};

struct owner *owner_create(struct user *user);
struct owner *owner_retain(struct owner *owner);
void owner_drop(struct owner *owner);

static inline struct worker_slot *owner_slot(struct owner *owner, const struct device *device) {
  return &owner->slots[device->id];
}

/* The slot's worker, for use in this pass. Among warm workers, one that has the program loaded and
 * the data at hand is preferred; `program` may be 0 and `uses` NULL. */
enum readiness pool_worker(struct worker_slot *slot, uint64_t program, const struct uses *uses,
                           struct worker **found, struct problem *problem);

/* A job's hold on a worker in which it has state. A pinned worker is not taken from its owner, but
 * it may die. All zeros is a pin that is not held. */
struct pin {
  struct worker_slot *slot;
  uint64_t worker_serial;
  bool indefinite; /* the job may stop, so the worker does not count toward `max_workers` */
};

/* `worker` is in a slot whose owner outlasts the pin. */
void pin_take(struct pin *pin, struct worker *worker, bool indefinite);

/* Does nothing if the pin is not held. */
void pin_release(struct pin *pin);

/* A pin stays held when its worker dies, which is how its job learns of the loss. */
static inline bool pin_is_held(const struct pin *pin) {
  return pin->slot != NULL;
}

/* Returns NULL unless the pin is held and its worker lives. */
struct worker *pin_worker(const struct pin *pin);

/* Once a pass, after the turns have been given out. */
void pool_advance(void);

const char *pool_worker_state(const struct worker *worker);
