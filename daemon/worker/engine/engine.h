/* The engine runs one resumable job: a launch whose threads can be stopped, inspected and
 * continued.
 *
 * No driver can stop a thread, so the compiler rewrites the kernel to stop itself. At a breakpoint,
 * at a barrier, or after so many trips round a loop, a thread saves its variables in its frame,
 * notes the point that it has reached in its word, and returns. The engine launches that kernel
 * again and again until every group has finished. Between two launches nothing is running, and all
 * that there is to know about the threads lies in buffers that the host can read and change.
 *
 * A grid can have far more threads than there is memory for frames. So each group is in one of
 * three phases. It is waiting until it first runs. If a launch leaves it unfinished, it is active,
 * and holds a slot: room on the device for its words, frames and local memory. Then it has
 * completed, and nothing is kept of it. The number of slots is the window, and groups start only
 * while there is room in it.
 *
 * Take a grid of 1000 groups, a window of 100, and a breakpoint that only group 250 reaches:
 *
 *   1. The job's first move, a `continue`, admits groups 0 to 99, and a launch runs them. They all
 *      finish, so none of them ever holds its slot. The same goes for 100 to 199.
 *   2. The third launch reports that group 250 is unfinished and has stopped threads. The move
 *      admits no more groups, and runs any others that are unfinished until they come to rest.
 *   3. The job is stopped, with one active group and 700 waiting. Queries read that group's frames.
 *   4. The user continues. The new move clears the stopped threads' flags and queues their slot.
 *      Launches that resume the group alternate with launches that start groups from 300 on.
 *
 * This struct only holds the parts together. Each part belongs to the module of its name, and each
 * module calls only those before it:
 *
 *   run_state    where the run stands, as a value that can be copied
 *   layout       the sizes of frames and launches on this device
 *   host_view    the host's view of a buffer on the device
 *   arguments    the user's arguments, and the objects that pointers can point into
 *   variables    the program-scope variables, which outlast the job
 *   slots        the words, frames and local memory of the active groups
 *   breakpoints  where threads are to stop
 *   resume       the jumps by which threads get back to their points
 *   specialise   the kernel's text, for this job and these breakpoints
 *   launch       one launch of that kernel
 *   builds       the kernels that the driver has built from such texts
 *   inspection   the job as queries see it
 *   moves        which threads are to run, and how far
 *   advance      which groups go into each launch
 *   stop         why the job has stopped
 *
 * jobs.h serves the daemon's orders with these, and instrument.h adds to what the kernel does.
 * Functions that can fail set the last error and return false. */
#pragma once

#include "daemon/worker/engine/arguments.h"
#include "daemon/worker/engine/breakpoints.h"
#include "daemon/worker/engine/builds.h"
#include "daemon/worker/engine/instrument.h"
#include "daemon/worker/engine/launch.h"
#include "daemon/worker/engine/layout.h"
#include "daemon/worker/engine/run_state.h"
#include "daemon/worker/engine/slots.h"
#include "daemon/worker/query/queries.h"

struct engine {
  struct debuggee debuggee; /* first, so that its operations can find the engine */

  /* These do not change once the job has been set up. */
  const struct device *device;
  struct arena arena; /* lasts as long as the job */
  struct launch_facts facts;
  struct layout layout;
  uint64_t groups_to_run;             /* fewer than the grid has, if another device runs the rest */
  struct instrument_use *instruments; /* ends with one that has no hooks */
  uint64_t instrument_bytes;          /* how much of the memory budget they have taken */

  struct run_state state;

  /* What the user has set. It says nothing about how far the run has come. */
  struct breakpoints breakpoints;
  uint8_t *marks;  /* the MARK_ bits of each thread of the grid */
  bool any_frozen; /* whether a thread has ever been frozen; until then no move looks at `marks` */

  /* What the job holds on the device. */
  struct host_views views;
  struct arguments arguments;
  struct slots slots;
  struct launcher launcher;
  struct builds builds;

  struct queries *queries;
};

/* Sets a job up, with all its groups waiting and no move yet. `instruments` ends with NULL, and
 * lists all that the worker has; each decides whether this job uses it. */
bool engine_create(const struct device *device, const struct instrument *const *instruments,
                   const Hd__Begin *begin, struct engine **made);
void engine_free(struct engine *engine);
