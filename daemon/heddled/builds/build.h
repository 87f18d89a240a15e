/* Builds: one source, for one kind of device, with or without a prelude; or the resumable form
 * of one of its kernels, which ends at the compiler.
 *
 * A build looks in the cache; on a miss it runs the compiler, then the driver, then fills the
 * cache. It has a worker to itself meanwhile, so a driver that crashes on it harms no one's
 * buffers. Those who ask for the same build while it is under way share it. */
#pragma once

#include "daemon/heddled/builds/compile.h"
#include "daemon/heddled/devices/worker.h"

#include <uthash.h>

enum build_stage {
  BUILD_LOOKING_UP,
  BUILD_TO_COMPILE,
  BUILD_COMPILING,
  BUILD_IN_DRIVER,
  BUILD_OVER
};

struct build {
  size_t references;
  struct user *user;
  struct device *device;
  struct key key;
  uint64_t id; /* what workers call it */
  Hd__CacheEntry *entry;
  bool cache_hit;
  struct problem problem;
  bool rejected;      /* its problem is in the source, so another build would fail too */
  char *load_failure; /* why a worker last failed to load it */
  struct arena arena;

  /* While it is under way. */
  enum build_stage stage;
  uint64_t deadline;
  unsigned lost_workers;
  uint64_t measure_at;   /* when the worker's memory is next looked at */
  uint64_t bytes_before; /* that it had when it was given the source */
  struct source *source;
  struct build *base; /* of a build with a prelude */
  char *prelude;
  char *resumable_kernel;
  uint32_t checks;
  struct compilation compilation;
  struct owner *owner;
  struct worker *busy_worker; /* has an operation of this build's */
  UT_hash_handle hh;
};

struct build *build_start(struct user *user, struct source *source, struct device *device);

/* `base` is ready. */
struct build *build_start_variant(struct build *base, const char *prelude);

/* `base` is ready, and was made from `source`. The result is in `entry->resumable`. */
struct build *build_start_resumable(const struct build *base, struct source *source,
                                    const char *kernel, uint32_t checks);

struct build *build_retain(struct build *build);
void build_drop(struct build *build);

/* READY also for a build that found a header missing: see `entry->missing`. */
enum readiness build_status(const struct build *build, struct problem *problem);

/* READY once the worker has the program. The build is ready. A load that fails is tried again, in
 * whichever worker is given next; `tries` counts them for one command, and starts at 0. */
enum readiness build_load(struct build *build, struct worker *worker, unsigned *tries,
                          struct problem *problem);

void builds_advance(void);
