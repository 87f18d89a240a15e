/* Decides who has which worker process.
 *
 * An *owner* is a connection, a detached job or a build. It has a *slot* for each device, which
 * holds at most one worker. A worker serves one owner at a time, so a kernel that crashes harms
 * nobody else's commands. Starting a worker is slow, so one that is given up stays *warm*, with its
 * programs loaded, for the next owner of the same user. It never passes to another user, since a
 * kernel may have read or changed anything in it.
 *
 * A device has at most `max_workers`. Beyond that, slots wait in a queue, and the pool makes room
 * for them: it kills a warm worker, or else takes one from its owner, preferring one that is idle
 * and then the one held longest.
 *
 * For example, with a limit of one worker, Ann's connection has it when Bob launches a kernel:
 *
 *     1. Bob's command calls pool_worker(), which queues his slot and returns NOT_YET.
 *     2. Ann's worker is marked as draining, and is given no more work.
 *     3. When its operations have ended, it leaves her slot, and writes back the bytes that only
 *        it holds.
 *     4. It is not Bob's, so it is killed. A new one starts in his slot, and pool_worker() returns
 *        READY once that has opened the device.
 *
 * Ann loses nothing, and her next command queues in the same way. A job that has state in a worker
 * keeps it from being taken with a `struct pin`.
 *
 * A build would rather *borrow* the worker of the connection that asked for it than use another,
 * since the program is then built where it will run. A worker is lent only while it is idle and has
 * nothing that its death would lose. Should the lender need one meanwhile, it gets another. */
#pragma once

#include "daemon/heddled/buffers/coherence.h"
#include "daemon/heddled/devices/worker.h"

struct worker_slot {
  struct owner *owner;
  struct device *device;
  struct worker *worker;
  struct worker_slot *lender; /* of its worker; holds a reference to that slot's owner */
  uint64_t borrow_until;      /* how long it waits for a lender's worker to become idle, or 0 */
  char *loss;                 /* how the last worker in it died, or NULL */
  bool waiting;
  bool served;                /* it has had a turn with this worker */
  uint64_t wanted_pass;       /* when its worker was last asked for */
  struct problem problem;     /* why its worker did not start */
  struct account accounts[3]; /* by priority */
  struct worker_slot *prev, *next;
};

struct owner {
  size_t references;
  uint64_t serial; /* names it without keeping it */
  struct user *user;
  bool abandoned; /* its client has gone, and nothing needs what is left of its commands */
  struct worker_slot slots[];
};

struct owner *owner_create(struct user *user);
struct owner *owner_retain(struct owner *owner);
void owner_drop(struct owner *owner);

static inline struct worker_slot *owner_slot(struct owner *owner, const struct device *device) {
  return &owner->slots[device->id];
}

/* Gets the slot a worker, and returns READY once that can take operations. It is the caller's for
 * this pass only, unless it is pinned. Among warm workers, one that has the program loaded and the
 * data at hand is preferred; `program` may be 0 and `uses` NULL. */
enum readiness pool_worker(struct worker_slot *slot, uint64_t program, const struct uses *uses,
                           struct worker **found, struct problem *problem);

/* Like pool_worker(), but it first tries to borrow the worker of the owner whose serial is
 * `lender`. The worker goes back when the slot's owner is dropped. */
enum readiness pool_borrow(struct worker_slot *slot, uint64_t lender, uint64_t program,
                           struct worker **found, struct problem *problem);

/* A job's or a program's hold on a worker in which it has state. A pinned worker is not taken from
 * its owner, but it may die. All zeros is a pin that is not held. */
struct pin {
  struct worker_slot *slot;
  uint64_t worker_serial;
  bool indefinite; /* it may last for any time, so the worker does not count toward `max_workers` */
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

/* Call it once a pass, after the turns have been given out. */
void pool_advance(void);

/* Returns a word for what the worker is doing, as the reports and the metrics show it. */
const char *pool_worker_state(const struct worker *worker);
