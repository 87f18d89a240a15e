#include "tests/unit/heddled/simulator.h"

#include "daemon/heddled/policy/policy.h"
#include "tests/unit/support.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

enum { ROUND_TRIP_NS = 100000 };

struct world {
  const struct simulated_job *job;
  struct simulation *result;
  struct pace paces[MAX_SIMULATED_DEVICES];
  const struct simulated_batch *running[MAX_SIMULATED_DEVICES];
  size_t started[MAX_SIMULATED_DEVICES];
  uint64_t next_group;
  double now;
};

static double cost_of(const struct simulated_job *job, uint64_t first, uint64_t count) {
  if (!job->cost)
    return (double)count;
  double total = 0;
  for (uint64_t group = first; group < first + count; group++)
    total += job->cost((double)group / (double)job->groups);
  return total;
}

static void offer_batch(struct world *world, size_t id) {
  const struct simulated_job *job = world->job;
  const struct simulated_device *device = &job->devices[id];
  uint64_t left = job->groups - world->next_group;
  uint64_t most = job->device_count > 1 ? policy_largest_shared_batch(job->groups, job->expected_ns)
                                        : policy_largest_batch(job->groups, job->expected_ns);
  uint64_t groups = policy_batch(world->paces, job->device_count, id, left, most);
  assert_in_range(groups, 0, left);
  if (!groups)
    return;
  double padding = (double)roundup(groups, device->wave) / (double)groups;
  double length_ns = cost_of(job, world->next_group, groups) * padding * device->ns_per_group;
  length_ns += (double)device->fixed_ns;
  if (++world->started[id] == device->stalled_batch)
    length_ns += device->stall_ns;

  struct simulation *result = world->result;
  assert_true(result->batch_count < MAX_SIMULATED_BATCHES);
  struct simulated_batch *batch = &result->batches[result->batch_count++];
  *batch = (struct simulated_batch){id, groups, world->now + ROUND_TRIP_NS, length_ns};
  world->running[id] = batch;
  world->next_group += groups;
  result->groups_run[id] += groups;
}

static double end_of(const struct simulated_batch *batch) {
  return batch ? batch->started_ns + batch->length_ns : INFINITY;
}

static bool end_next_batch(struct world *world) {
  const struct simulated_batch *first = NULL;
  for (size_t id = 0; id < world->job->device_count; id++)
    if (end_of(world->running[id]) < end_of(first))
      first = world->running[id];
  if (!first)
    return false;
  world->now = end_of(first);
  world->running[first->device] = NULL;
  policy_observe(&world->paces[first->device], first->groups, (uint64_t)first->length_ns,
                 world->job->devices[first->device].fixed_ns);
  return true;
}

const struct simulation *simulate(const struct simulated_job *job) {
  static struct simulation result;
  memset(&result, 0, sizeof result);
  struct world world = {.job = job, .result = &result};
  double summed_rate = 0;
  for (size_t id = 0; id < job->device_count; id++) {
    world.paces[id].wave = job->devices[id].wave;
    summed_rate += 1 / job->devices[id].ns_per_group;
  }
  world.paces[0].ns_per_group = (double)job->expected_ns / (double)job->groups;

  do {
    for (size_t id = 0; id < job->device_count; id++)
      if (!world.running[id] && world.next_group < job->groups)
        offer_batch(&world, id);
  } while (end_next_batch(&world));

  assert_int_equal(world.next_group, job->groups);
  result.ended_ns = world.now;
  result.efficiency = cost_of(job, 0, job->groups) / summed_rate / world.now;
  return &result;
}
