/* The devices that the daemon offers. They are found once, at start. */
#pragma once

#include "daemon/loop/problem.h"
#include "daemon/scheduler/policy.h"
#include "proto/arena.h"
#include "proto/rules.h"

struct device {
  uint32_t id;
  uint32_t kind;  /* the id of the first device with the same identity */
  char *identity; /* all that a built program depends on */
  Hd__Device *info;
  struct arena arena;
  uint32_t survey_index;
  uint32_t *cores; /* of a CPU partition */
  size_t core_count;
  bool in_place;

  struct worker *workers;
  size_t worker_count;
  struct seat *waiting; /* for a worker, in order */
  struct account account;
  uint64_t placed_ns;
};

extern struct device *devices;
extern uint32_t device_count;

/* Makes the devices from a worker's survey, as the configuration asks. */
enum readiness devices_create(Hd__Device *const *found, size_t count, struct problem *problem);

/* Compares what a new worker found with the survey. A driver that has been upgraded since gives the
 * device a new identity, and so new cache keys. False if it is another device altogether. */
bool device_confirm(struct device *device, const Hd__Device *found);

/* How many groups of that size the device runs at once. */
uint64_t device_wave(const struct device *device, uint64_t group_size);
