/* An *inquiry* asks a driver about a built kernel, for what a build does not record.
 *
 *  - Its sub-groups depend on a size that the client gives, so each question goes to the driver.
 *  - Its registers and spills are in NVIDIA's log only if the build was not served from the
 * driver's own cache. Otherwise they cost a second build, which waits until somebody wants them.
 * They are then added to the entry.
 *
 * Like a build, an inquiry is an owner, so that it does not wait behind the connection's kernels.
 */
#pragma once

#include "daemon/heddled/builds/build.h"

/* All zeros is an inquiry about usage that has not begun. */
struct inquiry {
  Hd__SubGroupQuery *sub_groups; /* the question, if it is about those */
  Hd__SubGroupAnswer *answer;
  bool in_worker; /* it may be neither advanced nor ended meanwhile */

  struct build *build;
  struct owner *owner;
  unsigned load_tries;
  struct problem problem;
  struct arena arena;
};

/* Returns READY once there is an `answer`, or the kernel has what `usage` is to be had. `build` has
 * succeeded, and outlasts the inquiry. */
enum readiness inquiry_advance(struct inquiry *inquiry, struct build *build,
                               const Hd__Kernel *kernel, struct device *device,
                               struct problem *problem);

void inquiry_end(struct inquiry *inquiry);
