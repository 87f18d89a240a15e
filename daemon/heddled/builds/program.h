/* What a client's program handle stands for: its sources, and a build for each kind of device that
 * has needed one. The first build is for the device that the client named, and describes the
 * kernels to it. The others are started when a launch first goes to another kind of device. A
 * program with program-scope variables also has an instance (load.h) on each device that runs it.
 *
 * The driver keeps the variables of native launches where nothing else can reach them, and the
 * worker keeps those of resumable launches. So all launches that use a program's variables must be
 * of one sort, and the first of them settles which. */
#pragma once

#include "daemon/heddled/builds/load.h"

enum variables_keeper { KEPT_BY_NOBODY, KEPT_BY_DRIVER, KEPT_BY_WORKER };

struct program {
  size_t references;
  struct source *source;
  struct build *first;      /* describes the kernels to the client */
  struct build **instances; /* by the id of the device; NULL until there is one */
  struct device *home;      /* of the first instance, or NULL */

  enum variables_keeper keeper;
  bool is_instrumented; /* it was built for resumable launches, or has been given one */
  size_t lowered;       /* so many kernels have passed program_can_lower_variables() */
  struct build *trial;  /* the resumable form of the next */

  struct build *builds[]; /* by the id of the first device of each kind */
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

static inline bool program_kernel_uses_variables(const struct program *program,
                                                 const Hd__Kernel *kernel) {
  return program->first->entry->reflection->has_variables && !kernel->avoids_variables;
}

/* Settles who keeps the variables, for a launch that is about to run. Fails if the kernel uses them
 * and they have the other keeper. */
enum readiness program_claim_variables(struct program *program, const Hd__Kernel *kernel,
                                       enum variables_keeper keeper, struct problem *problem);

/* Finds out whether every kernel that uses the variables has a resumable form. If one lacks it, all
 * of them must run natively. `build` is the program's, and `form` says which forms to try. */
enum readiness program_can_lower_variables(struct program *program, const struct build *build,
                                           struct form form, struct problem *problem);
