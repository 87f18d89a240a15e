/* What a client's program handle stands for: its sources, and a build for each kind of device that
 * has needed one. The first build is for the device that the client named, and describes the
 * kernels to it. The others are started when a launch first goes to another kind of device. A
 * program with program-scope variables also has an instance (load.h) on each device that runs it.
 */
#pragma once

#include "daemon/heddled/builds/load.h"

struct program {
  size_t references;
  struct source *source;
  struct build *first;      /* describes the kernels to the client */
  struct build **instances; /* by the id of the device; NULL until there is one */
  struct device *home;      /* of the first instance, or NULL */
  struct build *builds[];   /* by the id of the first device of each kind */
};

/* Takes over the reference to `source`. */
struct program *program_create(const struct owner *requester, struct source *source,
                               struct device *device);
struct program *program_retain(struct program *program);
void program_drop(struct program *program);

/* Gets the build for `device`, starting it if need be, and in `twin` that build's description of
 * `kernel`, which is one of the first build's. Fails if a macro of that device's makes the kernel
 * take other arguments. */
enum readiness program_describe_kernel(struct program *program, const Hd__Kernel *kernel,
                                       struct device *device, struct build **build,
                                       const Hd__Kernel **twin, struct problem *problem);

/* The same for a launch: `build` is the one to run, and lasts as long as the program. */
enum readiness program_kernel(struct program *program, const Hd__Kernel *kernel,
                              struct device *device, struct build **build, const Hd__Kernel **twin,
                              struct problem *problem);
