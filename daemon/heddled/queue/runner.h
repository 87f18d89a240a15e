/* The interface between a queue and the code that carries its commands out.
 *
 * There are several ways to run a command, and each is a *runner*: a table of functions under
 * run/. A *run* is one runner's state for one command. The queue and the scheduler call through
 * the table, and never look inside the run.
 *
 *   host        maps, unmaps and markers, which need no device
 *   unsplit     copies, fills, prefetches and launches that go to a worker as one operation
 *   split       launches that are cut into batches, on one device or several
 *   resumable   launches that run in the resumable build, and so can stop or be checked
 *   attach      an ordinary launch on its way to becoming a resumable one
 *   fallback    a resumable launch that will become an ordinary one if it cannot begin
 *
 * In each pass the scheduler takes the first command of a queue that no worker has yet. It calls
 * `prepare`, unless the run has begun, and then `advance`. Neither blocks. A runner that has to
 * wait returns NOT_YET and is called again in the next pass, so both must be safe to repeat. Any
 * other result from `advance`, or FAILED from `prepare`, ends the command once it is the oldest of
 * its queue. By then no worker may have an operation that refers to the run.
 *
 * A command may change runners. Take a launch of a long kernel, which a user pauses halfway:
 *
 *   1. It starts out unsplit. `prepare` waits for the build and makes the plan, which calls for
 *      batches, so the scheduler replaces the run by a split.
 *   2. The split's `advance` asks for a turn, sends a batch, and returns NOT_YET, pass after pass.
 *   3. The pause puts an attach run in its place, which holds both the split and a new resumable
 *      run. It lets the last batch end, and gives the remaining groups to the resumable run.
 *   4. Once the worker has accepted those, the resumable run is the command's only one.
 *
 * To add a runner, embed `struct run` in a struct of its own, fill in a table, and choose it in
 * server/submit.c or run/scheduler/. */
#pragma once

#include "daemon/common/problem.h"
#include "daemon/common/ranges.h"
#include "proto/messages/rules.h"

struct run {
  const struct runner *runner;
  struct command *command;
};

/* Work groups that are running now, and the id of the device that has them. */
struct placed_groups {
  struct range groups;
  uint32_t device;
};

struct runner {
  /* The size of the runner's struct, which begins with its `struct run`, if commands start out with
   * this runner. command_create() makes room for it, so that a launch costs no more allocations. */
  size_t initial_bytes;

  /* Whether the runner deals with the launch's timeout itself. If not, the scheduler aborts the
   * command when the time is up. */
  bool handles_timeout;

  /* Returns READY once the commands that it must follow allow it to start, and it is planned. */
  enum readiness (*prepare)(struct run *run);

  /* Does all that can be done now. Returns READY if the command has succeeded, or FAILED with the
   * command's problem set. It also winds up a run whose command has been aborted. */
  enum readiness (*advance)(struct run *run);

  /* Whether a worker or the client has been given any of the work. Until then, an abort ends the
   * command at once, without the runner's help. */
  bool (*has_begun)(const struct run *run);

  /* Called in each pass for an aborted command in COMMAND_IN_FLIGHT, which `advance` no longer
   * sees. NULL if the runner never uses that state. */
  void (*abort_in_flight)(struct run *run);

  /* Lists the groups that a launch has on devices, and returns the number of entries. NULL if only
   * the worker knows them, or there are none. */
  size_t (*running_groups)(const struct run *run, struct placed_groups placed[MAX_DEVICES]);

  /* Frees the run, while its command still has its buffers and its owner. NULL if the run lives in
   * its command and holds nothing. */
  void (*release)(struct run *run);
};

static inline void run_release(struct run *run) {
  if (run && run->runner->release)
    run->runner->release(run);
}
