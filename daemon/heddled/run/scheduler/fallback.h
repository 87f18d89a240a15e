/* Runs a launch in the resumable build if it can, and otherwise natively. That is what a launch
 * with `native_fallback` asks for, so that an unmodified program always gets its result.
 *
 * Until the worker has accepted the job, nothing of it has run. For that time the command has a
 * fallback run, which holds both its native run and a resumable one. If the compiler, the driver or
 * a limit stands in the way, the native run takes over, in the same place in the queue, and the job
 * records why. A mistake of the user's, such as a bad breakpoint, fails the launch as usual.
 *
 * A program launches its kernels again and again, so a build that has failed is remembered for its
 * connection, and not tried a second time. */
#pragma once

#include "daemon/heddled/run/debug/resumable.h"

/* Like resumable_create(), but it returns NULL without a problem if the launch is to run natively,
 * in the run that the command has. */
struct run *fallback_create(struct command *command, const Hd__Resume *resume,
                            struct problem *problem);

/* The resumable run within a fallback run. Any other run is returned as it is. */
struct run *fallback_unwrap(struct run *run);
