#include "daemon/heddled/builds/build.h"

#include "daemon/heddled/builds/binaries.h"
#include "daemon/heddled/builds/describe.h"
#include "daemon/heddled/builds/driver_input.h"
#include "daemon/heddled/clients/user.h"
#include "daemon/heddled/loop/counters.h"
#include "proto/base/alloc.h"
#include "proto/messages/source.h"

static struct build *under_way; /* by ticket; each holds a reference to itself */

struct build *build_retain(struct build *build) {
  build->references++;
  return build;
}

void build_drop(struct build *build) {
  if (!build || --build->references)
    return;
  build_drop(build->original);
  problem_clear(&build->problem);
  free(build->load_failure);
  arena_free(&build->arena);
  free(build);
}

enum readiness build_status(const struct build *build, struct problem *problem) {
  if (build->stage != BUILD_OVER)
    return NOT_YET;
  return build->problem.status ? problem_copy(problem, &build->problem) : READY;
}

static bool only_compiles(const struct build *build) {
  return build->source && build->source->message->compile_only;
}

/* ---- Drafting the entry, which holds what the driver is to build ---- */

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
}

static void draft(struct build *build, const Hd__CompileResult *texts) {
  const struct source *source = build->source;
  AUTO_FREE char *options = driver_options(source, !build->without_argument_info);
  build->entry = new_entry(build, source->message->files[0]->path);
  build->entry->driver_source = texts->driver_source;
  build->entry->driver_options = must(arena_string(&build->arena, options));
  if (build->object || source_is_linked(source->message))
    build->entry->linking =
        driver_linking(source, texts, !build->without_argument_info, &build->arena);
}

static bool may_use_stand_in(const struct build *build) {
  const Hd__CompileResult *compiled = build->compiled;
  return compiled && compiled->reflection && build->source->message->instrumented &&
         !build->driver_rejection && build->refusal.status == HD__STATUS__BUILD_FAILED &&
         (!*compiled->link_suspects || only_compiles(build)) &&
         describe_lacks_feature(build->refusal.message, compiled->log, build->source);
}

static void draft_stand_in(struct build *build) {
  AUTO_FREE char *log = describe_driver_log(build->refusal.message, build->source);
  AUTO_FREE char *options = driver_stand_in_options(build->source, build->device->info);
  build->driver_rejection = must(arena_string(&build->arena, log));
  problem_clear(&build->refusal);
  build->id = ~build->id; /* so that no worker takes it for the program itself */
  build->measured = true;
  build->entry = new_entry(build, build->entry->path);
  build->entry->driver_source = driver_stand_in(build->compiled->reflection, &build->arena);
  build->entry->driver_options = must(arena_string(&build->arena, options));
  loop_again();
}

/* ---- Starting, and looking in the cache ---- */

static struct key key_of(const struct user *user, const struct device *device,
                         const struct key *digest) {
  AUTO_FREE char *whose = xformat("%u %s", user->uid, device->identity);
  return key_extend(digest, whose);
}

static uint64_t id_of(struct key key) {
  uint64_t id;
  memcpy(&id, key.bytes, sizeof id);
  return id;
}

static struct key object_key(const struct build *build) {
  return key_of(build->user, build->device, &build->source->object_digest);
}

/* If the program's one part has been compiled before, the driver only links it. The compiler is not
 * needed either, if it described the part then. */
static void looked_up_object(void *context, Hd__CacheEntry *object) {
  struct build *build = context;
  build->stage = BUILD_TO_COMPILE;
  if (!object || !object->linking)
    return;
  build->object = id_of(object_key(build));
  if (!object->part_reflection || !reflection_valid(object->part_reflection))
    return;
  Hd__CompileResult *compiled = must(arena_alloc(&build->arena, sizeof *compiled));
  hd__compile_result__init(compiled);
  compiled->driver_source = object->driver_source;
  compiled->log = object->log;
  compiled->reflection = object->part_reflection;
  compiled->link_suspects = object->linking->suspects;
  build->compiled = compiled;
  build->stage = BUILD_MAKING;
}

static bool is_usable(const struct build *build, const Hd__CacheEntry *entry) {
  if (build->form.kernel)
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
    build->stage = BUILD_MAKING;
  } else if (build->form.kernel || only_compiles(build) || build->source->message->n_linked) {
    build->stage = BUILD_TO_COMPILE;
  } else {
    struct key key = object_key(build);
    cache_lookup(&build->user->cache, &key, &build->arena, looked_up_object, build);
  }
}

/* Returns the build under way with that ticket, or a new one, which the caller must complete. */
static struct build *join_or_start(struct user *user, uint64_t requester, struct device *device,
                                   struct key key, struct key ticket) {
  struct build *build;
  HASH_FIND(hh, under_way, &ticket, sizeof ticket, build);
  if (build)
    return build_retain(build);
  build = xalloc(1, sizeof *build);
  build->references = 2;
  build->user = user;
  build->requester = requester;
  build->device = device;
  build->key = key;
  build->ticket = ticket;
  build->id = id_of(key);
  build->owner = owner_create(user);
  HASH_ADD(hh, under_way, ticket, sizeof ticket, build);
  cache_lookup(&user->cache, &key, &build->arena, looked_up, build);
  return build;
}

struct build *build_start(struct user *user, uint64_t requester, struct source *source,
                          struct device *device) {
  struct key key = key_of(user, device, &source->digest);
  struct key ticket = source->message->instrumented ? key_extend(&key, "instrumented") : key;
  struct build *build = join_or_start(user, requester, device, key, ticket);
  if (!build->source)
    build->source = source_retain(source);
  return build;
}

static struct build *join_or_derive(const struct build *base, const char *how) {
  struct key key = key_extend(&base->key, how);
  return join_or_start(base->user, base->requester, base->device, key, key);
}

struct build *build_start_variant(struct build *base, const char *prelude) {
  struct build *build = join_or_derive(base, prelude);
  if (!build->base) {
    build->base = build_retain(base);
    build->prelude = xstrdup(prelude);
  }
  return build;
}

struct build *build_start_resumable(const struct build *base, struct source *source,
                                    struct form form) {
  AUTO_FREE char *what =
      xformat("resumable %s checks %u warps %d", form.kernel, form.checks, form.warps);
  struct build *build = join_or_derive(base, what);
  if (!build->source) {
    build->source = source_retain(source);
    build->form = form;
    build->form.kernel = xstrdup(form.kernel);
  }
  return build;
}

/* ---- The worker's part ---- */

/* Whether the worker died under the operation, and the operation is to be sent to another. */
static bool tries_again(struct build *build, const struct outcome *outcome) {
  build->busy_worker = NULL;
  build->limits.measure_at = 0;
  return outcome->worker->dead && !build->problem.status && ++build->lost_workers < MAX_TRIES;
}

static void probed(void *context, const struct outcome *outcome) {
  struct build *build = context;
  if (!tries_again(build, outcome))
    compilation_answer(&build->compilation,
                       outcome->loaded ? &outcome->loaded->probe_output : NULL);
}

static void send_probe(struct build *build, struct worker *worker) {
  AUTO_FREE char *options =
      driver_part_options(build->source, build->compilation.parts_probed - 1, false);
  Hd__Load load = HD__LOAD__INIT;
  load.source = build->compilation.probe;
  load.options = options;
  load.probe = true;
  build->busy_worker = worker;
  worker_send(worker, &(Hd__Order)ORDER(LOAD, load, &load), probed, build);
}

static void built(void *context, const struct outcome *outcome) {
  struct build *build = context;
  const Hd__Loaded *loaded = outcome->loaded;
  if (tries_again(build, outcome))
    return;
  if (outcome->kind != OPERATION_DONE) {
    problem_set(&build->refusal, outcome->status, "%s", outcome->message);
  } else if (!loaded || !loaded->reflection || !reflection_valid(loaded->reflection)) {
    problem_set(&build->refusal, HD__STATUS__DEVICE_FAILED, "it did not describe the program");
  } else {
    worker_set_program(outcome->worker, build->id, PROGRAM_LOADED);
    build->loaded = must(arena_clone(&build->arena, &loaded->base));
  }
}

static void send_text(struct build *build, struct worker *worker) {
  Hd__Load load = driver_load(build->entry, build->id);
  load.wants_binary = binaries_are_cheap(build->device);
  build->busy_worker = worker;
  worker_send(worker, &(Hd__Order)ORDER(LOAD, load, &load), built, build);
}

/* It asks for a worker even before there is a text, so that one starts while the compiler runs. */
static void advance_driver(struct build *build) {
  struct worker *worker;
  if (build->busy_worker || build->loaded || build->refusal.status ||
      pool_borrow(owner_slot(build->owner, build->device), build->requester, build->object, &worker,
                  &build->problem) != READY)
    return;
  if (build->compilation.probe)
    send_probe(build, worker);
  else if (build->entry)
    send_text(build, worker);
}

/* ---- Concluding, from what the compiler and the driver have said ---- */

static void conclude_resumable(struct build *build) {
  const Hd__CompileResult *compiled = build->compiled;
  if (!compiled->resumable.len) {
    problem_set(&build->problem, HD__STATUS__BUILD_FAILED, "kernel %s cannot be %s:\n%s",
                build->form.kernel, build->form.checks ? "instrumented" : "made resumable",
                compiled->log);
    return;
  }
  build->entry = new_entry(build, build->source->message->files[0]->path);
  build->entry->resumable = compiled->resumable;
  cache_insert(&build->user->cache, &build->key, build->entry);
  build->stage = BUILD_OVER;
}

static void conclude_without_text(struct build *build, const Hd__CompileResult *compiled) {
  if (!compiled->missing) {
    build->rejected = true;
    problem_set(&build->problem, HD__STATUS__BUILD_FAILED, "%s", compiled->log);
    return;
  }
  build->entry = new_entry(build, build->source->message->files[0]->path);
  build->entry->log = compiled->log;
  build->entry->missing = compiled->missing;
  cache_insert(&build->user->cache, &build->key, build->entry);
  build->stage = BUILD_OVER;
}

static void conclude_refused(struct build *build) {
  const Hd__CompileResult *compiled = build->compiled;
  const struct problem *refusal = &build->refusal;
  const char *suspects = compiled ? compiled->link_suspects : "";
  build->rejected =
      refusal->status == HD__STATUS__BUILD_FAILED || refusal->status == HD__STATUS__INVALID;
  if (build->driver_rejection) {
    problem_set(&build->problem, HD__STATUS__BUILD_FAILED, "%s", build->driver_rejection);
  } else if (!build->rejected) {
    problem_set(&build->problem, HD__STATUS__BUILD_FAILED, "the driver could not build %s: %s",
                build->entry->path, refusal->message);
  } else if (refusal->status == HD__STATUS__INVALID) {
    problem_copy(&build->problem, refusal);
  } else if (compiled && !compiled->reflection && *compiled->log && !*suspects) {
    problem_set(&build->problem, refusal->status, "%s", compiled->log);
  } else if (build->entry->linking && !refusal->message[strspn(refusal->message, " \n")]) {
    problem_set(&build->problem, refusal->status, "%sthe driver could not link the program's parts",
                suspects);
  } else {
    AUTO_FREE char *log = describe_driver_log(refusal->message, build->source);
    problem_set(&build->problem, refusal->status, "%s", log);
  }
}

static void conclude_built(struct build *build) {
  const Hd__CompileResult *compiled = build->compiled;
  Hd__CacheEntry *entry = build->entry;
  if (compiled) {
    entry->log = compiled->log;
    if (entry->linking)
      entry->linking->suspects = compiled->link_suspects;
    if (only_compiles(build))
      entry->part_reflection = compiled->reflection;
    else
      entry->reflection = compiled->reflection;
  }
  describe_merge(entry, build->loaded);
  entry->binary = build->loaded->binary;
  /* If the compiler died, the next one may do better. */
  if (!build->driver_rejection && (!build->compilation.problem.status || only_compiles(build))) {
    cache_insert(&build->user->cache, &build->key, entry);
    binaries_fetch_later(build->user, build->device, &build->key, entry);
  }
  build->stage = BUILD_OVER;
}

/* NVIDIA's driver fails to build a kernel without parameters if it is asked to describe them. That
 * there is such a kernel is known only once the driver has been asked. */
static bool may_have_failed_on_argument_info(const struct build *build) {
  const Hd__Reflection *reflection = build->compiled ? build->compiled->reflection : NULL;
  if (build->refusal.status != HD__STATUS__BUILD_FAILED || build->without_argument_info)
    return false;
  for (size_t i = 0; reflection && i < reflection->n_kernels; i++)
    if (!reflection->kernels[i]->n_arguments)
      return true;
  return false;
}

static void make_resumable(struct build *build) {
  if (build->compilation.problem.status)
    problem_copy(&build->problem, &build->compilation.problem);
  else if (build->compiled)
    conclude_resumable(build);
  else
    advance_driver(build);
}

static void make_program(struct build *build) {
  struct compilation *compilation = &build->compilation;
  const Hd__CompileResult *texts = build->compiled ? build->compiled : compilation->flattened;
  if (texts && !*texts->driver_source) {
    conclude_without_text(build, texts);
    return;
  }
  if (compilation->problem.status && !texts) {
    problem_copy(&build->problem, &compilation->problem);
    return;
  }
  if (may_have_failed_on_argument_info(build)) {
    build->without_argument_info = true;
    build->entry = NULL;
    problem_clear(&build->refusal);
  }
  if (texts && !build->entry)
    draft(build, texts);
  advance_driver(build);
  if (compilation->running) {
    /* A driver that compiles so quickly does its work in the link. The compiler can run then. */
    if (build->loaded && only_compiles(build) && !compilation->result)
      helper_kill(&compilation->helper);
  } else if (build->entry && build->loaded) {
    conclude_built(build);
  } else if (may_use_stand_in(build)) {
    draft_stand_in(build);
  } else if (build->entry && build->refusal.status) {
    conclude_refused(build);
  }
}

/* Ends a failed build once its processes have let go of it. */
static void wind_down(struct build *build) {
  if (build->compilation.running)
    helper_kill(&build->compilation.helper);
  if (build->busy_worker)
    worker_kill(build->busy_worker, "a build was given up");
  if (!build->compilation.running && !build->busy_worker)
    build->stage = BUILD_OVER;
}

static void advance(struct build *build) {
  if (build->stage == BUILD_TO_COMPILE && !build->problem.status &&
      compilation_start(&build->compilation, &build->user->cache, build->source, &build->form,
                        build->device->info, &build->arena, &build->problem) == READY)
    build->stage = BUILD_MAKING;
  if (build->stage == BUILD_MAKING)
    limits_enforce_time(&build->limits, build->user, &build->problem);
  if (build->compilation.result && !build->compilation.running)
    build->compiled = build->compilation.result;
  if (build->stage == BUILD_MAKING && !build->problem.status)
    (build->form.kernel ? make_resumable : make_program)(build);
  if (build->busy_worker)
    limits_enforce_memory(&build->limits, build->busy_worker, &build->problem);
  if (build->problem.status)
    wind_down(build);
}

static void finish(struct build *build) {
  HASH_DEL(under_way, build);
  source_drop(build->source);
  build_drop(build->base);
  free(build->prelude);
  free(build->form.kernel);
  problem_clear(&build->compilation.problem);
  problem_clear(&build->refusal);
  owner_drop(build->owner);
  build_drop(build);
}

/* Gives up a build that nobody waits for. It loses its ticket, so that whoever asks for the same
 * while it winds down starts another. */
static void abandon(struct build *build) {
  problem_set(&build->problem, HD__STATUS__CANCELLED, "nobody waits for the build");
  HASH_DEL(under_way, build);
  build->ticket = (struct key){0};
  HASH_ADD(hh, under_way, ticket, sizeof build->ticket, build);
}

void builds_advance(void) {
  struct build *build;
  struct build *next;
  HASH_ITER (hh, under_way, build, next) {
    bool is_at_work = build->stage == BUILD_TO_COMPILE || build->stage == BUILD_MAKING;
    if (build->references == 1 && is_at_work && !build->problem.status)
      abandon(build);
    enum build_stage before = build->stage;
    advance(build);
    /* The queues that wait for it have already been advanced in this pass. */
    if (build->stage != before)
      loop_again();
    if (build->stage == BUILD_OVER)
      finish(build);
  }
  binaries_advance();
}
