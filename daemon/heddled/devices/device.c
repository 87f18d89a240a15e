#include "daemon/heddled/devices/device.h"

#include "daemon/heddled/config/config.h"
#include "daemon/heddled/loop/log.h"
#include "daemon/heddled/policy/preference.h"
#include "proto/base/alloc.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

struct device *devices;
uint32_t device_count;
Hd__Platform **platforms;
size_t platform_count;

static char *identity_of(const Hd__Device *info) {
  return xformat("%s\n%s\n%s\n%s\n%s\n%s\n%s", info->platform, info->platform_version, info->vendor,
                 info->name, info->driver_version, info->opencl_c_version, info->extensions);
}

static struct device *add_device(const Hd__Device *found, uint32_t discovery_index) {
  struct device *device = &devices[device_count];
  device->id = device_count++;
  device->discovery_index = discovery_index;
  device->info = must(arena_clone(&device->arena, &found->base));
  device->info->compute_units = MAX(found->compute_units, 1);
  device->info->shares_memory = device->in_place = found->shares_memory && !config.separate_memory;
  device->identity = identity_of(found);
  while (strcmp(devices[device->kind].identity, device->identity) != 0)
    device->kind++;
  return device;
}

static enum readiness add_partitions(const Hd__Device *found, uint32_t discovery_index,
                                     struct problem *problem) {
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof allowed, &allowed);
  size_t total = (size_t)CPU_COUNT(&allowed);
  size_t parts = config.cpu_partitions;
  if (parts > total)
    return problem_set(problem, HD__STATUS__INVALID,
                       "cannot make %zu CPU partitions from %zu cores; ask for at most %zu", parts,
                       total, total);
  uint32_t core = 0;
  for (size_t part = 0; part < parts && device_count < MAX_DEVICES; part++) {
    struct device *device = add_device(found, discovery_index);
    size_t count = total / parts + (part < total % parts);
    device->info->compute_units = (uint32_t)count;
    device->cores = must(arena_array(&device->arena, count, sizeof *device->cores));
    for (; device->core_count < count; core++)
      if (CPU_ISSET(core, &allowed))
        device->cores[device->core_count++] = core;
  }
  return READY;
}

static void keep_platforms(const Hd__Ready *ready) {
  static struct arena arena;
  platform_count = ready->n_platforms;
  platforms = must(arena_array(&arena, platform_count, sizeof(Hd__Platform *)));
  for (size_t i = 0; i < platform_count; i++)
    platforms[i] = must(arena_clone(&arena, &ready->platforms[i]->base));
}

enum readiness devices_create(const Hd__Ready *ready, struct problem *problem) {
  Hd__Device *const *found = ready->devices;
  keep_platforms(ready);
  devices = xalloc(MAX_DEVICES, sizeof *devices);
  bool to_partition = config.cpu_partitions > 1;
  uint32_t best_kind = 0;
  size_t best = 0;
  for (uint32_t i = 0; i < ready->n_devices && device_count < MAX_DEVICES; i++) {
    if (to_partition && found[i]->type == HD__DEVICE__TYPE__CPU && found[i]->shares_memory) {
      AWAIT(add_partitions(found[i], i, problem));
      to_partition = false;
    } else {
      add_device(found[i], i);
    }
    if (device_is_preferred(found[i], found[best])) {
      best = i;
      best_kind = devices[device_count - 1].kind;
    }
  }
  if (to_partition)
    return problem_set(problem, HD__STATUS__NOT_FOUND, "there is no local CPU device to partition");
  /* One kind only, since devices of different kinds round differently. */
  for (uint32_t id = 0; id < device_count; id++)
    devices[id].info->automatic = devices[id].kind == best_kind;
  return READY;
}

bool device_confirm(struct device *device, const Hd__Device *found) {
  if (found->type != device->info->type || strcmp(found->platform, device->info->platform) != 0 ||
      (device->in_place && !found->shares_memory))
    return false;
  AUTO_FREE char *identity = identity_of(found);
  if (strcmp(identity, device->identity) == 0)
    return true;
  for (struct device *twin = devices; twin < devices + device_count; twin++) {
    if (twin->kind != device->kind)
      continue;
    free(twin->identity);
    twin->identity = xstrdup(identity);
    twin->info->driver_version = must(arena_string(&twin->arena, found->driver_version));
    twin->info->extensions = must(arena_string(&twin->arena, found->extensions));
  }
  return true;
}

void device_set_failure(struct device *device, const char *failure) {
  if (failure && !device->failure)
    log_error("device %u is down: %s", device->id, failure);
  else if (!failure && device->failure)
    log_info("device %u is up again", device->id);
  free(device->failure);
  device->failure = failure ? xstrdup(failure) : NULL;
}

void device_note_busy(struct device *device, uint64_t from, uint64_t until) {
  if (until <= device->busy_until)
    return;
  device->busy_ns += until - MAX(from, device->busy_until);
  device->busy_until = until;
}

uint64_t device_wave(const struct device *device, uint64_t group_size) {
  enum { RESIDENT_THREADS = 2048, RESIDENT_GROUPS = 32 }; /* in one of a GPU's compute units */
  uint64_t units = device->info->compute_units;
  if (device->info->type == HD__DEVICE__TYPE__CPU)
    return units;
  return units * MIN(MAX(RESIDENT_THREADS / group_size, 1), RESIDENT_GROUPS);
}
