/* The devices that the daemon offers. Once they have been found, the list does not change. */
#pragma once

#include "daemon/common/problem.h"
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

/* Makes the devices from a worker's discovery, which found some, as the configuration asks. */
enum readiness devices_create(Hd__Device *const *found, size_t count, struct problem *problem);

/* Compares what a new worker found with the discovery. A driver that has been upgraded since gives
 * the device a new identity, and so new cache keys. False if it is another device altogether. */
bool device_confirm(struct device *device, const Hd__Device *found);

/* A worker has failed to start for that reason, or has started if it is NULL. */
void device_set_failure(struct device *device, const char *failure);

/* Counts what has not been counted of that span, since workers' operations overlap. */
void device_note_busy(struct device *device, uint64_t from, uint64_t until);

/* How many groups of that size the device runs at once. */
uint64_t device_wave(const struct device *device, uint64_t group_size);
