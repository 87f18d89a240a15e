/* A discrete-event simulation of one job's batches over several devices. The policy sees only what
 * the daemon would show it: how long each batch took. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { MAX_SIMULATED_DEVICES = 64, MAX_SIMULATED_BATCHES = 1 << 16 };

struct simulated_device {
  uint64_t wave;        /* a batch takes as long as a whole number of these */
  double ns_per_group;  /* when full, for groups of cost 1 */
  size_t stalled_batch; /* which of its batches, from 1, is held up by `stall_ns` */
  double stall_ns;
  uint64_t fixed_ns; /* added to every batch */
};

struct simulated_job {
  uint64_t groups;
  double (*cost)(double position); /* of a group, from 0 to 1 through the job; NULL means 1 */
  uint64_t expected_ns;            /* on the first device, or 0 */
  size_t device_count;
  struct simulated_device devices[MAX_SIMULATED_DEVICES];
};

struct simulated_batch {
  size_t device;
  uint64_t groups;
  double started_ns;
  double length_ns;
};

struct simulation {
  double efficiency; /* against the devices' summed rates */
  double ended_ns;
  uint64_t groups_run[MAX_SIMULATED_DEVICES];
  size_t batch_count;
  struct simulated_batch batches[MAX_SIMULATED_BATCHES]; /* by start */
};

/* Fails the test unless every group is handed out exactly once. Valid until the next call. */
const struct simulation *simulate(const struct simulated_job *job);
