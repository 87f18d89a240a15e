/* The runner for a launch in the resumable build, which is how a job is debugged or checked.
 *
 * The worker keeps the state of the kernel's threads, and runs them for a bounded time whenever it
 * is told to. The daemon's side of one such job goes like this:
 *
 *   1. It waits for the compiler's resumable build, for its buffers and for a worker.
 *   2. It sends a Begin. From then until it ends, it keeps its locks and pins that worker.
 *   3. Once the worker has accepted the Begin, it sends one Advance after another, each under a
 *      turn. Each is answered with the job's progress (progress.c).
 *   4. If that says that a thread has stopped, at a breakpoint say, no more turns are asked for.
 *      The user's requests go to the worker (inspect_queue.h), until one moves the threads again.
 *
 * The threads live in the worker, so the job fails if that dies after the Begin. */
#pragma once

#include "daemon/heddled/queue/command.h"

/* How many one user may have, from their first build to their end. Each may keep a worker beyond
 * `max_workers`. */
enum { MAX_RESUMABLE_JOBS = 64 };

struct resumable;

/* Makes a run for a launch that has its job, and marks the job as resumable. The caller puts the
 * run in the command. Returns NULL, with the problem set, if the launch passes a limit. */
struct run *resumable_create(struct command *command, const Hd__Resume *resume,
                             struct problem *problem);

/* Whether an ordinary launch should run in the resumable build, since it may go wrong natively:
 * because the driver rejects its program or may lack its non-uniform groups, or because it shares
 * program-scope variables with resumable launches. */
bool resumable_is_needed(const struct launch *launch);

/* Returns NULL if the run is another runner's. */
struct resumable *resumable_of(struct run *run);

/* Whether the worker has accepted the Begin, and so can answer for the job's threads. */
bool resumable_is_accepted(const struct resumable *resumable);

/* Whether it waits for the compiler, or for its worker's driver to build a form of the kernel. */
bool resumable_is_building(const struct resumable *resumable);

bool resumable_lowering_failed(const struct resumable *resumable);

/* Makes it stop after the Advance under way, unless it has stopped or is about to. */
void resumable_pause(struct resumable *resumable);

/* Adds the figures of the worker's last report. */
void resumable_describe(const struct resumable *resumable, Hd__KernelFacts *facts);

/* Gathers what it needs and sends the Begin, for only the groups in `todo`, or all if that is NULL.
 * Call it in each pass until the run is accepted. Returns NOT_YET, or FAILED if it cannot begin.
 * The runner does this by itself; it is for a caller that has another way to run the launch. */
enum readiness resumable_begin(struct resumable *resumable, const struct ranges *todo,
                               struct problem *problem);

/* Frees a run that was never accepted, and whose launch goes on without it. Its queued requests
 * fail with `reason`. */
void resumable_withdraw(struct resumable *resumable, const struct problem *reason);
