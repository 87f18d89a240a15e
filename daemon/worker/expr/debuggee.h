/* The debuggee is a resumable job as expressions and queries see it: its threads and its memory, as
 * they stand between two launches.
 *
 * The engine owns all that state, but it lies above this layer. So it embeds a `struct debuggee` in
 * its own job and fills in the operations, and the unit tests do the same for a job in plain
 * memory. A grid may have 2^40 threads, but only its active groups, which have started and not
 * finished, have any state. Each of them holds a slot on the device, with a word (see
 * frame_layout.h) and a frame of private variables for each thread.
 *
 * Every operation hands over a whole group's or object's worth of data, so that a caller pays for
 * an indirect call once for many threads. For example, this visits one variable across a group:
 *
 *   if (debuggee->group_phase(debuggee, group, &slot) == GROUP_ACTIVE) {
 *     struct frame_column column = debuggee->frame_column(debuggee, slot, offset);
 *     for (uint32_t local = 0; local < debuggee->facts->group_size; local++)
 *       visit(column.base + local * column.stride);
 *   }
 *
 * Data is fetched from the device on first use, in large pieces, and stays valid until the next
 * write or launch. The operations that only read may be called from several host threads at once.
 */
#pragma once

#include "daemon/common/frame_layout.h"
#include "daemon/common/grid.h"
#include "daemon/common/problem.h"
#include "daemon/common/resumable.pb-c.h"
#include "proto/base/arena.h"

/* A buffer argument that shares its allocation with another, or starts inside it. Its pointers
 * carry its own number, so that accesses are checked against its own bounds. But when they are
 * compared or cast to integers, they count from `address`, which is its offset in the allocation
 * plus a pointer to a number past the last object's. All arguments of one allocation use the same
 * number. */
struct alias {
  uint32_t object;
  uint64_t address;
  uint64_t size;
};

/* What does not change while the job lasts. */
struct launch_facts {
  const Hd__Resumable *map;
  struct grid grid;
  uint64_t groups;
  uint32_t group_size;
  uint32_t vector_width;
  uint32_t device;
  struct alias *aliases;
  size_t alias_count;
};

enum { KERNEL_SCOPE = 1 };

/* The function's scope that `scope` is, or is within; 0 for none. */
static inline uint32_t function_scope(const Hd__Resumable *map, uint32_t scope) {
  while (scope && !*map->scopes[scope]->function)
    scope = map->scopes[scope]->parent;
  return scope;
}

enum group_phase { GROUP_NOT_STARTED, GROUP_ACTIVE, GROUP_COMPLETED };

/* The same bytes of all the frames of a group: those of thread t are at base + t * stride. */
struct frame_column {
  const uint8_t *base;
  size_t stride;
};

enum { MARK_FLAGGED = 1, MARK_FROZEN = 2 };

struct debuggee {
  const struct launch_facts *facts;

  /* Sets `slot` if the group is active. It does not touch the device. */
  enum group_phase (*group_phase)(struct debuggee *debuggee, uint64_t group, uint32_t *slot);

  /* Gives a later group, up to which all have the phase of this one, which is not active. */
  uint64_t (*phase_end)(struct debuggee *debuggee, uint64_t group);

  /* Gives the word of each thread of a group. One at point 0 that is WORD_ACTIVE has not started.
   */
  const uint32_t *(*words)(struct debuggee *debuggee, uint32_t slot);

  /* Gives the frames' bytes from `offset` to the end of its FRAME_GRANULE. */
  struct frame_column (*frame_column)(struct debuggee *debuggee, uint32_t slot, uint64_t offset);

  /* Gives an object's size in this launch, or 0 for a number that is no object's. */
  uint64_t (*object_size)(struct debuggee *debuggee, uint64_t object);

  /* Gives the start of an object that is not private, of which only the bytes in `wanted` may
   * be read. `slot` matters for a LOCAL one. */
  const uint8_t *(*object)(struct debuggee *debuggee, uint32_t slot, uint32_t object,
                           struct range wanted);

  /* Changes bytes that lie within an object, for the group and thread to which it belongs. The
   * change reaches the device before the next launch. It fails for the program's constants, the
   * arguments as launched, and a buffer that another job is reading. */
  enum readiness (*write)(struct debuggee *debuggee, uint32_t slot, uint32_t thread,
                          uint32_t object, uint64_t offset, const void *data, size_t size,
                          struct problem *problem);

  /* Gives a byte of MARK_ bits for each thread of the grid, by id, which the caller may change. */
  uint8_t *(*marks)(struct debuggee *debuggee);

  /* Says what a faulted thread tried: "wrote out[1000], but out has 1000 floats". */
  char *(*describe_fault)(struct debuggee *debuggee, uint64_t thread, struct arena *arena);
};
