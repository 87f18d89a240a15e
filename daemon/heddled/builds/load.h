/* Loads finished builds into the workers that are to run them.
 *
 * Code has no state, so a worker loads a build once, for all programs and owners that use it. But
 * program-scope variables belong to one program, and last from one launch to the next. A program
 * that has them therefore runs an *instance* of its build, which has an id of its own and so is
 * loaded anew. An instance stays in the worker where it first runs, and pins that worker. If the
 * worker dies, the variables are lost, and later launches fail rather than start afresh. The
 * variables of resumable launches are kept in that worker too, under the instance's id. */
#pragma once

#include "daemon/heddled/builds/build.h"

/* Returns READY once the worker has the program. The build is ready. A load that fails is tried
 * again, in whichever worker is given next; `tries` counts them for one command, and starts at
 * 0. */
enum readiness build_load(struct build *build, struct worker *worker, unsigned *tries,
                          struct problem *problem);

/* `original` has succeeded. */
struct build *instance_create(struct build *original);

/* Frees its variables, and lets go of its worker. Takes NULL. */
void instance_destroy(struct build *instance);
