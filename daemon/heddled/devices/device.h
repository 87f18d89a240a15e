/* The devices that the daemon offers. Each is an OpenCL device, or a partition of the CPU's cores.
 *
 * The list is made once, from the first device discovery, and never changes, so pointers into it
 * stay valid and arrays can be sized by it. Devices of one *kind* have the same driver and model,
 * and so share builds. A device that works *in place* uses the host's copy of a buffer directly.
 * Any other has copies of its own. */
#pragma once

#include "daemon/common/problem.h"
#include "daemon/common/worker.pb-c.h"
#include "daemon/heddled/policy/policy.h"
#include "proto/base/arena.h"
#include "proto/messages/rules.h"

#define DEVICES_CHANGED "the devices have changed; restart heddled"

struct device {
  uint32_t id;
  uint32_t kind;  /* the id of the first device with the same identity */
  char *identity; /* all that a built program depends on */
  Hd__Device *info;
  struct arena arena;
  uint32_t discovery_index;
  uint32_t *cores; /* of a CPU partition */
  size_t core_count;
  bool in_place;

  struct worker *workers;
  size_t worker_count;
  struct worker_slot *waiting; /* for a worker, in order */
  struct account account;
  uint64_t placed_ns;

  char *failure; /* why the last worker did not start; NULL if it did */
  uint64_t worker_starts;
  uint64_t worker_deaths;
  uint64_t busy_ns;
  uint64_t busy_until;
};

extern struct device *devices;
extern uint32_t device_count;

/* As the loader listed them. The daemon only passes them on to clients. */
extern Hd__Platform **platforms;
extern size_t platform_count;

/* Makes the devices from those that discovery found, which are at least one, as the configuration
 * asks. */
enum readiness devices_create(const Hd__Ready *ready, struct problem *problem);

/* Compares what a new worker found with what discovery did. A driver that has been upgraded since
 * gives the device a new identity, and so new cache keys. Returns false if it is another device
 * altogether. */
bool device_confirm(struct device *device, const Hd__Device *found);

/* Records why a worker failed to start on the device, or with NULL, that one has started. */
void device_set_failure(struct device *device, const char *failure);

/* Adds a span to the device's busy time. Workers' operations overlap, so only the part that is not
 * yet counted is added. */
void device_note_busy(struct device *device, uint64_t from, uint64_t until);

/* How many groups of that size the device runs at once. */
uint64_t device_wave(const struct device *device, uint64_t group_size);
