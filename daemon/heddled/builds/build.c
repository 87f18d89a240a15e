#include "daemon/heddled/builds/build.h"

#include "daemon/heddled/builds/describe.h"
#include "daemon/heddled/builds/driver_input.h"
#include "daemon/heddled/clients/user.h"
#include "daemon/heddled/loop/counters.h"
#include "daemon/heddled/pool/pool.h"
#include "proto/base/alloc.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define MEASURING_INTERVAL (100 * MILLISECOND)

static struct build *under_way; /* by key; each holds a reference to itself */

struct build *build_retain(struct build *build) {
  build->references++;
  return build;
}

void build_drop(struct build *build) {
  if (!build || --build->references)
    return;
  problem_clear(&build->problem);
  free(build->load_failure);
  arena_free(&build->arena);
  free(build);
}

static void finish(struct build *build) {
  HASH_DEL(under_way, build);
  source_drop(build->source);
  build_drop(build->base);
  free(build->prelude);
  free(build->resumable_kernel);
  problem_clear(&build->compilation.problem);
  owner_drop(build->owner);
  build_drop(build);
}

static Hd__CacheEntry *new_entry(struct build *build, const char *path) {
  Hd__CacheEntry *entry = must(arena_alloc(&build->arena, sizeof *entry));
  hd__cache_entry__init(entry);
  entry->path = must(arena_string(&build->arena, path));
  entry->device = must(arena_string(&build->arena, build->device->info->name));
  return entry;
}

static void draft_variant(struct build *build) {
  const Hd__CacheEntry *base = build->base->entry;
  build->entry = new_entry(build, base->path);
  build->entry->reflection = must(arena_clone(&build->arena, &base->reflection->base));
  build->entry->driver_options = must(arena_string(&build->arena, base->driver_options));
  build->entry->driver_source =
      must(arena_format(&build->arena, "%s%s", build->prelude, base->driver_source));
  build->entry->linking = driver_linking_with_prelude(base->linking, build->prelude, &build->arena);
  build->stage = BUILD_IN_DRIVER;
}

static bool is_usable(const struct build *build, const Hd__CacheEntry *entry) {
  if (build->resumable_kernel)
    return entry->resumable.len;
  return entry->missing || (entry->reflection && reflection_valid(entry->reflection));
}

static void looked_up(void *context, Hd__CacheEntry *entry) {
  struct build *build = context;
  build->cache_hit = entry && is_usable(build, entry);
  *(build->cache_hit ? &counters.cache_hits : &counters.cache_misses) += 1;
  if (build->cache_hit) {
    build->entry = entry;
    build->stage = BUILD_OVER;
  } else if (build->base) {
    draft_variant(build);
  } else {
    build->stage = BUILD_TO_COMPILE;
  }
}

/* Returns the build under way with that key, or a new one, which the caller must complete. */
static struct build *join_or_start(struct user *user, struct device *device, struct key key) {
  struct build *build;
  HASH_FIND(hh, under_way, &key, sizeof key, build);
  if (build)
    return build_retain(build);
  build = xalloc(1, sizeof *build);
  build->references = 2;
  build->user = user;
  build->device = device;
  build->key = key;
  memcpy(&build->id, key.bytes, sizeof build->id);
  build->owner = owner_create(user);
  HASH_ADD(hh, under_way, key, sizeof key, build);
  cache_lookup(&user->cache, &key, &build->arena, looked_up, build);
  return build;
}

struct build *build_start(struct user *user, struct source *source, struct device *device) {
  AUTO_FREE char *whose = xformat("%u %s", user->uid, device->identity);
  struct build *build = join_or_start(user, device, key_extend(&source->digest, whose));
  if (!build->source)
    build->source = source_retain(source);
  return build;
}

struct build *build_start_variant(struct build *base, const char *prelude) {
  struct build *build = join_or_start(base->user, base->device, key_extend(&base->key, prelude));
  if (!build->base) {
    build->base = build_retain(base);
    build->prelude = xstrdup(prelude);
  }
  return build;
}

struct build *build_start_resumable(const struct build *base, struct source *source,
                                    const char *kernel, uint32_t checks) {
  AUTO_FREE char *what = xformat("resumable %s checks %u", kernel, checks);
  struct build *build = join_or_start(base->user, base->device, key_extend(&base->key, what));
  if (!build->source) {
    build->source = source_retain(source);
    build->resumable_kernel = xstrdup(kernel);
    build->checks = checks;
  }
  return build;
}

enum readiness build_status(const struct build *build, struct problem *problem) {
  if (build->stage != BUILD_OVER)
    return NOT_YET;
  return build->problem.status ? problem_copy(problem, &build->problem) : READY;
}

static void send_load(struct build *build, struct worker *worker, operation_callback *done) {
  Hd__Load load = HD__LOAD__INIT;
  load.program = build->id;
  load.source = build->entry->driver_source;
  load.linking = build->entry->linking;
  load.options = load.linking ? "" : build->entry->driver_options;
  if (!cache_take_suspicion(&build->user->cache, build->id))
    load.binary = build->entry->binary;
  load.measure = build->stage == BUILD_IN_DRIVER && !build->base;
  Hd__Order order = ORDER(LOAD, load, &load);
  worker_send(worker, &order, done, build);
}

static void store_binary(struct build *build, const Hd__Loaded *loaded) {
  build->entry->binary = (ProtobufCBinaryData){
      loaded->binary.len, must(arena_copy(&build->arena, loaded->binary.data, loaded->binary.len))};
  cache_insert(&build->user->cache, &build->key, build->entry);
}

static void refuse_in_driver(struct build *build, const struct outcome *outcome) {
  const Hd__CacheEntry *entry = build->entry;
  build->rejected = outcome->status == HD__STATUS__BUILD_FAILED;
  if (!build->rejected) {
    problem_set(&build->problem, HD__STATUS__BUILD_FAILED, "the driver could not build %s: %s",
                entry->path, outcome->message);
  } else if (!entry->reflection && *entry->log) {
    problem_set(&build->problem, outcome->status, "%s", entry->log);
  } else {
    AUTO_FREE char *log = describe_driver_log(outcome->message, build->source);
    problem_set(&build->problem, outcome->status, "%s", log);
  }
}

/* Whether the worker died under the operation, and the operation is to be sent to another. */
static bool tries_again(struct build *build, const struct outcome *outcome) {
  build->measure_at = 0;
  return outcome->worker->dead && !build->problem.status && ++build->lost_workers < MAX_TRIES;
}

static void built(void *context, const struct outcome *outcome) {
  struct build *build = context;
  const Hd__Loaded *loaded = outcome->loaded;
  build->busy_worker = NULL;
  if (tries_again(build, outcome))
    return;
  build->stage = BUILD_OVER;
  if (outcome->kind != OPERATION_DONE) {
    refuse_in_driver(build, outcome);
  } else if (!loaded || !loaded->reflection || !reflection_valid(loaded->reflection)) {
    problem_set(&build->problem, HD__STATUS__BUILD_FAILED,
                "the driver did not describe the program");
  } else {
    worker_set_program(outcome->worker, build->id, PROGRAM_LOADED);
    describe_merge(build->entry, loaded, &build->arena);
    store_binary(build, loaded);
  }
}

static void probed(void *context, const struct outcome *outcome) {
  struct build *build = context;
  build->busy_worker = NULL;
  if (!tries_again(build, outcome))
    compilation_answer(&build->compilation,
                       outcome->loaded ? &outcome->loaded->probe_output : NULL);
}

static enum readiness get_worker(struct build *build) {
  struct worker *worker;
  AWAIT(pool_worker(owner_slot(build->owner, build->device), 0, NULL, &worker, &build->problem));
  build->busy_worker = worker;
  return READY;
}

static void send_probe(struct build *build) {
  AUTO_FREE char *options =
      driver_part_options(build->source, build->compilation.parts_probed - 1, false);
  Hd__Load load = HD__LOAD__INIT;
  load.source = build->compilation.probe;
  load.options = options;
  load.probe = true;
  Hd__Order order = ORDER(LOAD, load, &load);
  worker_send(build->busy_worker, &order, probed, build);
}

/* NVIDIA's driver fails to build a kernel without parameters if it is asked to describe them. */
static bool may_ask_for_argument_info(const struct source *source,
                                      const Hd__CompileResult *result) {
  for (size_t i = 0; result->reflection && i < result->reflection->n_kernels; i++)
    if (!result->reflection->kernels[i]->n_arguments)
      return false;
  return !source->message->compile_only;
}

static void draft_from_compiler(struct build *build) {
  const Hd__CompileResult *result = build->compilation.result;
  bool argument_info = may_ask_for_argument_info(build->source, result);
  AUTO_FREE char *options = driver_options(build->source, argument_info);
  Hd__CacheEntry *entry = new_entry(build, build->source->message->files[0]->path);
  entry->log = result->log;
  entry->missing = result->missing;
  entry->reflection = result->reflection;
  entry->driver_source = result->driver_source;
  entry->driver_options = must(arena_string(&build->arena, options));
  entry->linking = driver_linking(build->source, result, argument_info, &build->arena);
  build->entry = entry;
  build->stage = entry->missing ? BUILD_OVER : BUILD_IN_DRIVER;
  if (entry->missing)
    cache_insert(&build->user->cache, &build->key, entry);
  build->rejected = !entry->missing && !*entry->driver_source;
  if (build->rejected)
    problem_set(&build->problem, HD__STATUS__BUILD_FAILED, "%s", entry->log);
}

static void store_resumable(struct build *build) {
  const Hd__CompileResult *result = build->compilation.result;
  build->stage = BUILD_OVER;
  if (!result->resumable.len) {
    problem_set(&build->problem, HD__STATUS__BUILD_FAILED, "kernel %s cannot be %s:\n%s",
                build->resumable_kernel, build->checks ? "instrumented" : "made resumable",
                result->log);
    return;
  }
  build->entry = new_entry(build, build->source->message->files[0]->path);
  build->entry->resumable = result->resumable;
  cache_insert(&build->user->cache, &build->key, build->entry);
}

static void advance_compilation(struct build *build) {
  struct compilation *compilation = &build->compilation;
  if (build->busy_worker)
    return;
  if (!compilation->ended) {
    /* The worker starts while the compiler runs. */
    if (get_worker(build) == READY && compilation->probe)
      send_probe(build);
    else
      build->busy_worker = NULL;
  } else if (compilation->result && build->resumable_kernel) {
    store_resumable(build);
  } else if (compilation->result) {
    draft_from_compiler(build);
  } else {
    problem_copy(&build->problem, &compilation->problem);
  }
}

/* The limit counts from when the build first holds a process. */
static void enforce_time_limit(struct build *build) {
  uint64_t limit_ns = user_limits(build->user)->build_ns;
  if (!build->deadline)
    build->deadline = loop_now + limit_ns;
  if (loop_due(build->deadline))
    problem_set(&build->problem, HD__STATUS__LIMIT,
                "the build took longer than the limit of %g s (build_time)",
                (double)limit_ns / SECOND);
}

/* Returns the process's resident memory, less what it shares with others. */
static uint64_t private_bytes(pid_t process) {
  AUTO_FREE char *path = xformat("/proc/%d/statm", process);
  uint64_t resident = 0;
  uint64_t shared = 0;
  FILE *file = fopen(path, "re");
  // NOLINTNEXTLINE(cert-err34-c): the kernel writes these
  bool known = file && fscanf(file, "%*u %" SCNu64 " %" SCNu64, &resident, &shared) == 2;
  if (file)
    fclose(file);
  return known ? (resident - shared) * (uint64_t)getpagesize() : 0;
}

/* A driver cannot be given a limit on its address space: NVIDIA's fails under one. */
static void enforce_memory_limit(struct build *build) {
  if (!loop_due(build->measure_at))
    return;
  uint64_t bytes = private_bytes(build->busy_worker->helper.pid);
  uint64_t limit = user_limits(build->user)->build_bytes;
  build->bytes_before = build->measure_at ? build->bytes_before : bytes;
  build->measure_at = loop_now + MEASURING_INTERVAL;
  loop_wake_at(build->measure_at);
  if (bytes > build->bytes_before + limit)
    problem_set(&build->problem, HD__STATUS__LIMIT,
                "the build needed more than the limit of %" PRIu64 " MiB (build_memory)",
                limit >> 20);
}

/* Ends a failed build once its processes have let go of it. */
static void wind_down(struct build *build) {
  bool compiling = build->stage == BUILD_COMPILING && !build->compilation.ended;
  if (compiling)
    helper_kill(&build->compilation.helper);
  if (build->busy_worker)
    worker_kill(build->busy_worker, "a build was given up");
  if (!compiling && !build->busy_worker)
    build->stage = BUILD_OVER;
}

static void advance(struct build *build) {
  if (build->stage == BUILD_TO_COMPILE &&
      compilation_start(&build->compilation, &build->user->cache, build->source,
                        build->resumable_kernel, build->checks, build->device->info, &build->arena,
                        &build->problem) == READY)
    build->stage = BUILD_COMPILING;
  if (build->stage == BUILD_COMPILING || build->stage == BUILD_IN_DRIVER)
    enforce_time_limit(build);

  if (build->stage == BUILD_COMPILING && !build->problem.status)
    advance_compilation(build);
  if (build->stage == BUILD_IN_DRIVER && !build->problem.status && !build->busy_worker &&
      get_worker(build) == READY)
    send_load(build, build->busy_worker, built);
  if (build->stage == BUILD_IN_DRIVER && build->busy_worker)
    enforce_memory_limit(build);
  if (build->problem.status)
    wind_down(build);
}

void builds_advance(void) {
  struct build *build;
  struct build *next;
  HASH_ITER (hh, under_way, build, next) {
    enum build_stage before = build->stage;
    advance(build);
    /* The queues that wait for it have already been advanced in this pass. */
    if (build->stage != before)
      loop_again();
    if (build->stage == BUILD_OVER)
      finish(build);
  }
}

/* If the driver rejected the binary, the worker has built the source again. */
static void reloaded(void *context, const struct outcome *outcome) {
  struct build *build = context;
  if (outcome->kind == OPERATION_DONE) {
    worker_set_program(outcome->worker, build->id, PROGRAM_LOADED);
    if (outcome->loaded && outcome->loaded->binary.len)
      store_binary(build, outcome->loaded);
  } else {
    free(build->load_failure);
    build->load_failure = xstrdup(outcome->message);
    worker_set_program(outcome->worker, build->id, PROGRAM_ABSENT);
  }
  build_drop(build);
}

enum readiness build_load(struct build *build, struct worker *worker, unsigned *tries,
                          struct problem *problem) {
  enum program_state state = worker_program(worker, build->id);
  if (state == PROGRAM_LOADED) {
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
  worker_set_program(worker, build->id, PROGRAM_LOADING);
  send_load(build_retain(build), worker, reloaded);
  return NOT_YET;
}
