#include "daemon/heddled/builds/load.h"

#include "daemon/heddled/builds/binaries.h"
#include "daemon/heddled/builds/driver_input.h"
#include "daemon/heddled/clients/user.h"
#include "proto/base/alloc.h"

/* The worker has built the source, so any binary in the entry was rejected or under suspicion. */
static void renew_binary(struct build *build, ProtobufCBinaryData binary) {
  Hd__CacheEntry *entry = build->entry;
  if (entry->binary.len || binary.len) {
    entry->binary.len = binary.len;
    entry->binary.data = must(arena_copy(&build->arena, binary.data, binary.len));
    cache_insert(&build->user->cache, &build->key, entry);
  }
  binaries_fetch_later(build->user, build->device, &build->key, entry);
}

static void loaded(void *context, const struct outcome *outcome) {
  struct build *build = context;
  if (outcome->kind == OPERATION_DONE) {
    worker_set_program(outcome->worker, build->id, PROGRAM_LOADED);
    if (outcome->loaded && outcome->loaded->reflection && !build->driver_rejection)
      renew_binary(build->original ? build->original : build, outcome->loaded->binary);
  } else {
    free(build->load_failure);
    build->load_failure = xstrdup(outcome->message);
    worker_set_program(outcome->worker, build->id, PROGRAM_ABSENT);
  }
  build_drop(build);
}

static void send_load(struct build *build, struct worker *worker) {
  struct cache *cache = &build->user->cache;
  Hd__Load load = driver_load(build->entry, build->id);
  load.wants_binary = binaries_are_cheap(build->device);
  if (!cache_take_suspicion(cache, build->id) &&
      !(build->original && cache_take_suspicion(cache, build->original->id)))
    load.binary = build->entry->binary;
  worker_set_program(worker, build->id, PROGRAM_LOADING);
  worker_send(worker, &(Hd__Order)ORDER(LOAD, load, &load), loaded, build_retain(build));
}

static enum readiness find_variables(const struct build *instance, const struct worker *worker,
                                     struct problem *problem) {
  const struct worker *holder = pin_worker(&instance->pin);
  if (!holder)
    return problem_set(problem, HD__STATUS__DAMAGED,
                       "the program-scope variables of %s were lost with their worker\n"
                       "build the program again",
                       instance->entry->path);
  if (holder != worker)
    return problem_set(problem, HD__STATUS__INVALID,
                       "a detached job cannot share the program-scope variables of %s with other "
                       "launches\nbuild the program once more for it",
                       instance->entry->path);
  return READY;
}

static void settle(struct build *instance, struct worker *worker) {
  pin_take(&instance->pin, worker, true);
  owner_retain(worker->slot->owner);
  worker->had_variables = true;
}

enum readiness build_load(struct build *build, struct worker *worker, unsigned *tries,
                          struct problem *problem) {
  if (pin_is_held(&build->pin))
    return find_variables(build, worker, problem);
  enum program_state state = worker_program(worker, build->id);
  if (state == PROGRAM_LOADED) {
    if (build->original)
      settle(build, worker);
    *tries = 0;
    return READY;
  }
  AWAIT(build_status(build, problem));
  if (state == PROGRAM_LOADING)
    return NOT_YET;
  if (*tries >= MAX_TRIES && build->load_failure)
    return problem_set(problem, HD__STATUS__BUILD_FAILED, "the driver could not load %s: %s",
                       build->entry->path, build->load_failure);
  ++*tries;
  send_load(build, worker);
  return NOT_YET;
}

struct build *instance_create(struct build *original) {
  static uint64_t count;
  struct build *instance = xalloc(1, sizeof *instance);
  *instance = (struct build){.references = 1,
                             .user = original->user,
                             .device = original->device,
                             .key = original->key,
                             .id = original->id + ++count,
                             .requester = original->requester,
                             .entry = original->entry,
                             .cache_hit = original->cache_hit,
                             .driver_rejection = original->driver_rejection,
                             .original = build_retain(original),
                             .stage = BUILD_OVER};
  return instance;
}

void instance_destroy(struct build *instance) {
  if (!instance)
    return;
  struct worker *worker = pin_worker(&instance->pin);
  struct owner *owner = pin_is_held(&instance->pin) ? instance->pin.slot->owner : NULL;
  if (worker && !worker_is_ending(worker)) {
    worker_send(worker, &(Hd__Order)ORDER(UNLOAD, unload, instance->id), NULL, NULL);
    loop_again();
  }
  pin_release(&instance->pin);
  owner_drop(owner);
  if (cache_take_suspicion(&instance->user->cache, instance->id))
    cache_suspect_binary(&instance->user->cache, instance->original->id);
  build_drop(instance);
}
