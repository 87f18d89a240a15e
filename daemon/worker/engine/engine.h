/* The state of a resumable job in its worker, and the parts that work on it. Functions that can
 * fail return false, having made the worker's refusal. See docs/internals/resumable.md.
 *
 * A group is in `waiting` until it starts. If a launch leaves it unfinished, it holds a slot until
 * it has finished. At most `window` groups hold slots or are `admitted`. */
#pragma once

#include "daemon/worker/engine/host_view.h"
#include "daemon/worker/engine/buffer_cache.h"
#include "daemon/worker/query/queries.h"
#include "proto/base/alloc.h"
#include "proto/base/bytes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Beside those of debuggee.h: a thread that has not started, and that the move leaves out. */
enum { MARK_UNSELECTED = 0x80 };

/* A launch's threads cost time, but each launch costs a round trip. */
#define MOST_THREADS(machine) ((machine)->serial_groups ? UINT64_C(1) << 20 : UINT64_C(1) << 24)

struct slot {
  uint64_t group;
  uint32_t tally; /* 0 if it is free */
  uint64_t moved; /* the last move that ran or changed it */
};

/* One array on the device, with a part for each slot. */
struct store {
  size_t slot_bytes;
  cl_mem buffer;
  size_t buffer_bytes;
  uint8_t *pages; /* that the buffer lies on, if they are shared */
  struct mirror mirror;
};

struct slots {
  uint32_t window;
  uint32_t capacity; /* of the stores */
  uint32_t used;
  uint32_t end; /* past the last that has been used */
  struct slot *items;
  uint32_t *by_group; /* a slot plus 1, or 0 */
  struct ranges free;
  struct store words, frames, locals;
  struct mirror *_Atomic *columns; /* by granule; made on demand */
};

static inline uint64_t slot_bytes(const struct slots *slots) {
  return slots->words.slot_bytes + slots->frames.slot_bytes + slots->locals.slot_bytes;
}

struct binding {
  cl_mem buffer; /* NULL unless it is a buffer, and not a null pointer */
  const uint8_t *value;
  size_t value_bytes;
  struct binding *first; /* the first argument in the same allocation, which may be this one */
  uint64_t start;        /* within the allocation */
  struct mirror mirror;  /* of the whole allocation; only `first` has one */
  bool assignable;
  bool assigned;
};

struct breakpoint {
  Hd__Breakpoint shown;
  uint32_t *points;
  char **tests; /* for each point; NULL if it has no condition */
  size_t count;
  struct arena arena;
  struct breakpoint *next;
};

/* A continue or a step, from the request to the stop. */
struct move {
  uint64_t serial;
  Hd__Move__Kind kind;
  bool to_entry;
  uint32_t fresh_level;
  uint32_t *targets; /* the points of an `until` */
  size_t target_count;
  uint64_t first_thread; /* that it selected */

  struct ranges startable; /* waiting groups that it may admit */
  struct ranges admitted;
  struct ranges unselected; /* groups that have MARK_UNSELECTED */
  struct bytes queue;       /* of slots that can run */
  struct bytes moved;       /* of slots, once each */

  bool caught;          /* a thread has stopped, so no more groups are admitted */
  uint64_t idle_ns;     /* spent in launches since then in which no group came to rest */
  bool winding_down;    /* only admitted groups still run, and briefly */
  uint64_t last_starts; /* how many more of them may */
};

/* The quick build starts groups, and stops only at the breakpoints that are built into it. The full
 * one can stop and resume anywhere. */
enum build_kind { QUICK_BUILD, FULL_BUILD, BUILD_KINDS };

struct machine {
  struct debuggee debuggee; /* first, so that its operations can find the machine */
  struct launch_facts facts;
  const struct opencl *cl;
  struct arena arena;
  const Hd__Run *run;
  const char *options;
  bool serial_groups; /* cpu_form.cl, not gpu_form.cl */
  bool shared;        /* the host reaches the stores directly */
  bool real_local_memory;
  bool has_loops;
  bool has_barriers;
  uint32_t statements;
  uint32_t lanes;        /* threads whose frames are interleaved */
  uint32_t slot_threads; /* a whole number of those */
  uint32_t compute_units;
  cl_ulong largest_buffer;

  struct binding *bindings; /* by argument */
  uint64_t *objects; /* an offset and a size for each; then their first cells; then displacements */
  uint32_t *argument_of; /* by object, for a buffer */
  uint8_t *constants;
  cl_mem device_objects, device_constants, device_levels, work, report;
  bool levels_current;
  cl_kernel kernels[BUILD_KINDS]; /* retained; NULL until needed */
  uint64_t building_ns;

  struct mirrors mirrors;
  struct slots slots;
  struct ranges waiting;
  uint64_t groups_to_run;
  uint32_t most_in_launch; /* groups */
  uint32_t next_in_launch;
  uint8_t *marks;
  bool any_frozen; /* ever */

  struct breakpoint *breakpoints;
  uint32_t last_breakpoint;
  struct move move;
  bool stopped;
  uint64_t shown_thread;
  char *first_fault;
  uint32_t diverged_at; /* a point */
  struct queries *queries;
  struct checker *checker; /* NULL unless the job is checked */
};

/* ---- machine.c ---- */

/* It has no move yet. */
bool machine_create(const struct opencl *cl, const Hd__Begin *begin, struct machine **made);
void machine_free(struct machine *machine);

/* Refuses with the problem, and clears it. */
bool refuse_for(struct problem *problem);

/* ---- slots.c ---- */

bool slots_create(struct machine *machine, uint64_t budget, uint64_t active_groups);
void slots_free(struct machine *machine);

/* Makes the stores hold the slots below `end`. */
bool slots_reserve(struct machine *machine, uint64_t end);

/* The slot is free, and the caller takes the group out of `waiting`. */
void slot_occupy(struct machine *machine, uint32_t slot, uint64_t group, uint32_t tally);
void slot_retire(struct machine *machine, uint32_t slot);

/* ---- view.c ---- */

/* The machine as queries see it. The caller sets `describe_fault`. */
struct debuggee machine_debuggee(const struct machine *machine);

/* The engine's own use of three of the debuggee's operations. */
enum group_phase machine_group(const struct machine *machine, uint64_t group, uint32_t *slot);
uint64_t machine_object_size(const struct machine *machine, uint64_t object);
const uint32_t *machine_words(struct machine *machine, uint32_t slot);

uint32_t *machine_change_words(struct machine *machine, uint32_t slot);

/* ---- breakpoints.c ---- */

/* `*note` is set if the place has moved. Both results live in `arena`. */
bool breakpoints_locate(const struct machine *machine, const char *location, struct arena *arena,
                        uint32_t **points, size_t *count, char **note);
bool breakpoints_add(struct machine *machine, const char *text, struct arena *arena,
                     Hd__Breakpoint **added, char **note);

/* 0 deletes all. */
bool breakpoints_delete(struct machine *machine, uint32_t number, uint64_t *count);

/* For each point, the lowest level of a thread that stops there. To be freed. */
uint8_t *breakpoints_levels(const struct machine *machine);

/* ---- specialise.c, builds.c ---- */

struct constant {
  const char *name;
  uint64_t value;
};
void constants_write(FILE *text, const struct constant *constants, size_t count);

/* To be freed. */
char *specialise(const struct machine *machine, enum build_kind kind);

/* The kernel is ready to launch at once, and lasts until the breakpoints change. */
bool builds_get(struct machine *machine, enum build_kind kind, cl_kernel *kernel);
void builds_forget(struct machine *machine, enum build_kind kind);

/* ---- launch.c ---- */

struct batch {
  enum build_kind build;
  uint32_t count;
  const uint64_t *work; /* a slot and a group for each; NULL if they count up from these: */
  uint32_t first_slot;
  uint64_t first_group;
  bool fresh;
  bool brief;
};

struct unfinished {
  uint32_t place; /* with REPORT_UNTOUCHED */
  uint32_t tally;
};

/* Runs a batch, and lists its unfinished groups, in order, until the next call. */
bool launch_batch(struct machine *machine, const struct batch *batch,
                  const struct unfinished **unfinished, uint32_t *count);

/* Launches nothing, which makes PoCL generate its code. */
bool launch_empty(struct machine *machine, cl_kernel kernel);

/* ---- moves.c ---- */

/* The first move of a job. */
void move_begin(struct machine *machine, bool stop_at_entry);
bool move_start(struct machine *machine, const Hd__Move *request, struct arena *arena, char **note);
void move_clear(struct machine *machine);

/* Queues, retires or rests a slot whose group has that tally now. */
void move_place(struct machine *machine, uint32_t slot, uint32_t tally);

/* Admits as many startable groups as fit the window. */
bool move_admit(struct machine *machine);

static inline bool move_is_step(const struct move *move) {
  return move->kind != HD__MOVE__KIND__CONTINUE && move->kind != HD__MOVE__KIND__UNTIL;
}

/* ---- advance.c, stop.c ---- */

/* Builds what the move needs first. */
bool advance_prepare(struct machine *machine);

/* Runs for about a batch's time. `*over` says that nothing is left for the move to do. */
bool advance(struct machine *machine, bool halt, bool *over);

/* Stops the machine after a move that is over, and says why. `halt` may be NO_REASON. */
Hd__Stop *stop_explain(struct machine *machine, Hd__Stop__Reason halt, struct arena *arena);
