/* A resumable job's threads and memory, as they stand between two launches.
 *
 * Each group that has started and not finished holds a slot on the device. What is read here is
 * fetched from the device on first use, in large pieces, and stays valid until the next write or
 * launch. The reading functions may be called from several threads at once. */
#pragma once

#include "daemon/common/frame_layout.h"
#include "daemon/common/grid.h"
#include "daemon/common/problem.h"
#include "daemon/common/resumable.pb-c.h"

struct machine;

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

struct machine_facts {
  const Hd__Resumable *map;
  struct grid grid;
  uint64_t groups;
  uint32_t group_size;
  uint32_t vector_width;
  uint32_t device;
  uint64_t notes; /* where the checker's begin in a frame; 0 if the job is not checked */
  struct alias *aliases;
  size_t alias_count;
};

/* The function's scope that `scope` is, or is within; 0 for none. */
static inline uint32_t function_scope(const Hd__Resumable *map, uint32_t scope) {
  while (scope && !*map->scopes[scope]->function)
    scope = map->scopes[scope]->parent;
  return scope;
}

const struct machine_facts *machine_facts(const struct machine *machine);

enum group_phase { GROUP_NOT_STARTED, GROUP_ACTIVE, GROUP_COMPLETED };

/* Cheap. Sets `slot` for an active group. */
enum group_phase machine_group(const struct machine *machine, uint64_t group, uint32_t *slot);

/* A later group, up to which all have the phase of this one. */
uint64_t machine_phase_end(const struct machine *machine, uint64_t group);

/* One for each thread of the group. A thread at point 0 that is WORD_ACTIVE has not started. */
const uint32_t *machine_words(struct machine *machine, uint32_t slot);

/* The frames' bytes from `offset` to the end of its granule: thread t's are at base + t * stride.
 */
struct column {
  const uint8_t *base;
  size_t stride;
};
struct column machine_column(struct machine *machine, uint32_t slot, uint64_t offset);

/* Its size in this launch; 0 for a number that is no object's. */
uint64_t machine_object_size(const struct machine *machine, uint64_t object);

/* The start of a LOCAL, BUFFER or CONSTANT object, of which the bytes in `wanted` can be read.
 * `slot` matters for a LOCAL one. */
const uint8_t *machine_object(struct machine *machine, uint32_t slot, uint32_t object,
                              struct range wanted);

/* Changes bytes that lie within an object, for the group and thread to which it belongs. It is
 * cheap, and reaches the device before the next launch. Fails for the program's constants, the
 * arguments as launched, and a buffer that another job is reading. */
enum readiness machine_write(struct machine *machine, uint32_t slot, uint32_t thread,
                             uint32_t object, uint64_t offset, const void *data, size_t size,
                             struct problem *problem);

/* One byte for each thread of the grid, by id, which the caller may change. */
enum { MARK_FLAGGED = 1, MARK_FROZEN = 2 };
uint8_t *machine_marks(struct machine *machine);
