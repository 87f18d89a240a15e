#include "daemon/worker/engine/builds.h"

#include "daemon/worker/device/operations.h"
#include "daemon/worker/device/programs.h"
#include "daemon/worker/engine/engine.h"
#include "proto/base/alloc.h"
#include "proto/base/clock.h"

#include <uthash.h>

enum { MAX_BUILDS = 64 };

struct build {
  char *key; /* the options and the text */
  device_kernel kernel;
  UT_hash_handle hh;
};

static struct build *cache; /* least recently used first */

static bool compile(struct engine *engine, const char *text, device_kernel *kernel) {
  device_program program;
  if (!programs_build(engine->device, text, engine->builds.options, &program)) {
    AUTO_FREE char *log = xstrdup(last_error_get().message);
    return fail_with(HD__STATUS__BUILD_FAILED,
                     "the driver could not build %s in its resumable form:\n%s",
                     engine->facts.map->kernel, log);
  }
  if (!device_succeeded(device_take_kernel(program, "heddle_resume", kernel),
                        "find the resumable kernel"))
    return false;
  if (launch_empty(engine, *kernel))
    return true;
  device_release_kernel(*kernel);
  return false;
}

static void make_room(void) {
  struct build *oldest = cache;
  if (HASH_COUNT(cache) < MAX_BUILDS)
    return;
  HASH_DEL(cache, oldest);
  device_release_kernel(oldest->kernel);
  free(oldest->key);
  free(oldest);
}

static bool find_or_compile(struct engine *engine, enum build_kind kind, device_kernel *kernel) {
  AUTO_FREE char *text = specialise(engine, kind);
  AUTO_FREE char *key = xformat("%s\n%s", engine->builds.options, text);
  struct build *build;
  HASH_FIND_STR(cache, key, build);
  if (build) {
    HASH_DEL(cache, build);
  } else {
    device_kernel made;
    operations_report_building(true);
    bool built = compile(engine, text, &made);
    operations_report_building(false);
    if (!built)
      return false;
    make_room();
    build = xalloc(1, sizeof *build);
    build->key = xstrdup(key);
    build->kernel = made;
  }
  HASH_ADD_STR(cache, key, build);
  *kernel = device_retain_kernel(build->kernel);
  return true;
}

bool builds_get(struct engine *engine, enum build_kind kind, device_kernel *kernel) {
  struct builds *builds = &engine->builds;
  uint64_t started = clock_now();
  bool ready = builds->kernels[kind] || find_or_compile(engine, kind, &builds->kernels[kind]);
  builds->building_ns += clock_now() - started;
  *kernel = builds->kernels[kind];
  return ready;
}

void builds_forget(struct builds *builds, enum build_kind kind) {
  device_release_kernel(builds->kernels[kind]);
  builds->kernels[kind] = NULL;
}
