/* A *build* turns one source into a program for one kind of device. A *variant* is a build with a
 * prelude before the source. A build can also make the resumable form of one kernel, and then needs
 * only the compiler.
 *
 * A build first looks in the cache. On a miss it runs the compiler, which flattens the source and
 * then describes it. A worker's driver builds the flat text meanwhile, so a first build takes about
 * as long as the slower of the two:
 *
 *     compiler   start, flatten | describe ..... |
 *     worker         probe      | build ................ | merge the two, answer, fill the cache
 *
 * A build is an owner with a worker to itself, so a driver that crashes on the source harms no
 * one's buffers. If it can, it borrows that worker from the connection that asked (see pool.h),
 * which then has the program loaded when it gets the worker back.
 *
 * An instrumented build needs no more of the driver than OpenCL C 1.2. So if a source is meant for
 * that, and the driver rejects it for lacking a later feature, the build succeeds all the same. The
 * driver then gets a *stand-in*, which has empty kernels of the same names, and tells their limits.
 * Such a build is never cached, and its kernels run only in their resumable forms.
 *
 * Callers that ask for the same build while it is under way share it, and poll build_status(). It
 * is given up if they all drop it. A finished build can be loaded into any worker of its user and
 * kind of device. */
#pragma once

#include "daemon/heddled/builds/compile.h"
#include "daemon/heddled/builds/limits.h"
#include "daemon/heddled/pool/pool.h"

#include <uthash.h>

enum build_stage { BUILD_LOOKING_UP, BUILD_TO_COMPILE, BUILD_MAKING, BUILD_OVER };

struct build {
  size_t references;
  struct user *user;
  struct device *device;
  struct key key;
  struct key ticket;  /* callers with the same one share it while it is under way */
  uint64_t id;        /* what workers call it */
  uint64_t requester; /* the serial of the owner whose worker it may borrow */
  Hd__CacheEntry *entry;
  bool cache_hit;
  bool measured; /* the driver has been asked for any figures of usage that the entry lacks */
  struct problem problem;
  bool rejected;          /* its problem is in the source, so another build would fail too */
  char *load_failure;     /* why a worker last failed to load it */
  char *driver_rejection; /* the driver's log, if it has only built a stand-in */
  struct arena arena;

  /* Of an instance; see load.h. */
  struct build *original;
  struct pin pin;

  /* While it is under way. */
  enum build_stage stage;
  struct source *source;
  struct build *base; /* of a build with a prelude */
  char *prelude;
  struct form form;
  struct compilation compilation;
  const Hd__CompileResult *compiled; /* the compiler's result, once there is one */
  uint64_t object;                   /* the id of the compiled part that it only links, or 0 */
  bool without_argument_info;
  Hd__Loaded *loaded;     /* the driver's answer, if it has built the text */
  struct problem refusal; /* or why it has not */
  unsigned lost_workers;
  struct build_limits limits;
  struct owner *owner;
  struct worker *busy_worker; /* has an operation of this build's */
  UT_hash_handle hh;
};

/* `requester` is the serial of an owner. */
struct build *build_start(struct user *user, uint64_t requester, struct source *source,
                          struct device *device);

/* Starts or joins the build of the same source with a prelude before it. `base` has succeeded. */
struct build *build_start_variant(struct build *base, const char *prelude);

/* Starts or joins the making of a kernel's resumable form, which ends up in `entry->resumable`.
 * `base` has succeeded, and was made from `source`. */
struct build *build_start_resumable(const struct build *base, struct source *source,
                                    struct form form);

struct build *build_retain(struct build *build);
void build_drop(struct build *build);

/* Returns READY if the build has succeeded, or has found a header missing: see `entry->missing`. */
enum readiness build_status(const struct build *build, struct problem *problem);

void builds_advance(void);
