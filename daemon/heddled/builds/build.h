/* A *build* turns one source into a program for one kind of device. A *variant* is a build with a
 * prelude before the source. A build can also make the resumable form of one kernel, and then ends
 * after the compiler.
 *
 * A build first looks in the cache. On a miss it runs the compiler, then has a worker's driver
 * build the result, and fills the cache. It is an owner with a worker to itself, so a driver that
 * crashes on the source harms no one's buffers. Callers that ask for the same build while it is
 * under way share it, and poll build_status(). A finished build can be loaded into any worker of
 * its user and kind of device. */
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

/* Starts or joins the build of the same source with a prelude before it. `base` has succeeded. */
struct build *build_start_variant(struct build *base, const char *prelude);

/* Starts or joins the making of a kernel's resumable form, which ends up in `entry->resumable`.
 * `base` has succeeded, and was made from `source`. */
struct build *build_start_resumable(const struct build *base, struct source *source,
                                    const char *kernel, uint32_t checks);

struct build *build_retain(struct build *build);
void build_drop(struct build *build);

/* Returns READY if the build has succeeded, or has found a header missing: see `entry->missing`. */
enum readiness build_status(const struct build *build, struct problem *problem);

/* Returns READY once the worker has the program. The build is ready. A load that fails is tried
 * again, in whichever worker is given next; `tries` counts them for one command, and starts at
 * 0. */
enum readiness build_load(struct build *build, struct worker *worker, unsigned *tries,
                          struct problem *problem);

void builds_advance(void);
