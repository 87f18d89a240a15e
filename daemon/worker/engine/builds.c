/* Has the driver build specialised texts, and keeps the latest. The driver's own cache on disk
 * serves other workers. */
#include "daemon/worker/device/programs.h"
#include "daemon/worker/device/operations.h"
#include "daemon/worker/engine/engine.h"
#include "proto/base/clock.h"

#include <uthash.h>

enum { MAX_BUILDS = 64 };

struct build {
  char *key; /* the options and the text */
  cl_kernel kernel;
  UT_hash_handle hh;
};

static struct build *builds; /* least recently used first */

static bool compile(struct machine *machine, const char *text, const char *options,
                    cl_kernel *kernel) {
  cl_program program;
  bool built = programs_build(machine->cl, text, options, &program);
  steps_watch_for_faults();
  if (!built) {
    AUTO_FREE char *log = xstrdup(refusal_get().message);
    return refuse(HD__STATUS__BUILD_FAILED,
                  "the driver could not build %s in its resumable form:\n%s",
                  machine->facts.map->kernel, log);
  }
  cl_int error;
  *kernel = clCreateKernel(program, "heddle_resume", &error);
  clReleaseProgram(program);
  if (!cl_succeeded(error, "find the resumable kernel"))
    return false;
  if (launch_empty(machine, *kernel))
    return true;
  clReleaseKernel(*kernel);
  return false;
}

static void make_room(void) {
  struct build *oldest = builds;
  if (HASH_COUNT(builds) < MAX_BUILDS)
    return;
  HASH_DEL(builds, oldest);
  clReleaseKernel(oldest->kernel);
  free(oldest->key);
  free(oldest);
}

static bool find_or_compile(struct machine *machine, enum build_kind kind, cl_kernel *kernel) {
  AUTO_FREE char *text = specialise(machine, kind);
  AUTO_FREE char *options = xformat("%s -w", machine->options);
  AUTO_FREE char *key = xformat("%s\n%s", options, text);
  struct build *build;
  HASH_FIND_STR(builds, key, build);
  if (build) {
    HASH_DEL(builds, build);
  } else {
    cl_kernel made;
    if (!compile(machine, text, options, &made))
      return false;
    make_room();
    build = xalloc(1, sizeof *build);
    build->key = xstrdup(key);
    build->kernel = made;
  }
  HASH_ADD_STR(builds, key, build);
  clRetainKernel(*kernel = build->kernel);
  return true;
}

bool builds_get(struct machine *machine, enum build_kind kind, cl_kernel *kernel) {
  uint64_t started = clock_now();
  bool ready = machine->kernels[kind] || find_or_compile(machine, kind, &machine->kernels[kind]);
  machine->building_ns += clock_now() - started;
  *kernel = machine->kernels[kind];
  return ready;
}

void builds_forget(struct machine *machine, enum build_kind kind) {
  if (machine->kernels[kind])
    clReleaseKernel(machine->kernels[kind]);
  machine->kernels[kind] = NULL;
}
