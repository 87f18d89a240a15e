/* The symbol table: a kernel's debug map and its grid, arranged for looking things up.
 *
 * It is made once for a job and then only read. It gives the types of variables, the source
 * location of each point, and which variables are visible at a place. A place is a scope and a
 * position in it: a variable is visible if it was declared earlier in that scope or in one around
 * it, within the same function. Scope 0, with the program's constants and the kernel's arguments as
 * launched, is visible from everywhere. */
#pragma once

#include "daemon/worker/expr/debuggee.h"
#include "daemon/worker/expr/types.h"
#include "proto/inspect.pb-c.h"

enum { STATES = HD__THREAD_FACTS__STATE__UNUSED + 1 };
extern const char *const state_names[STATES];

/* Where a point is. The file and the function are indices among the texts. */
struct source_location {
  uint32_t line;
  uint32_t file;
  uint32_t function;
};

struct symbols {
  const struct launch_facts *facts;
  const Hd__Resumable *map;
  struct type *types; /* as the map numbers them */

  /* All states, files and functions, sorted and distinct, so that indices compare as texts do. */
  const char **texts;
  size_t text_count;
  uint32_t state_texts[STATES];
  struct source_location *locations; /* by point */

  uint64_t groups[3]; /* along each axis */
  bool has_partial_groups;
  uint32_t vector_width;
  uint32_t padded_size;   /* a group's, rounded up to whole vectors */
  uint32_t *local_ids[3]; /* by flat local number, up to `padded_size`, in a whole group */
};

/* A partial group has fewer threads than the others. Its remaining ids are those of unused lanes.
 */
static inline uint32_t threads_in_group(const struct symbols *symbols, uint64_t group) {
  uint64_t shape[3];
  return symbols->has_partial_groups
             ? (uint32_t)grid_group_shape(&symbols->facts->grid, group, shape)
             : symbols->facts->group_size;
}

/* What decides which variables are visible. All zeros sees those of scope 0 alone. */
struct place {
  uint32_t scope;
  uint32_t order;
};

/* The variables that have one name, in any scope. */
struct candidates {
  const Hd__Variable **items;
  size_t count;
};

void symbols_init(struct symbols *symbols, const struct launch_facts *facts, struct arena *arena);

struct place place_of_point(const struct symbols *symbols, uint32_t point);

struct candidates symbols_named(const struct symbols *symbols, const char *name,
                                struct arena *arena);

/* The one that the name means at a place, or NULL. */
const Hd__Variable *symbols_resolve(const struct symbols *symbols, struct candidates candidates,
                                    struct place place);

/* All that are visible and not hidden, outermost first. The list ends with NULL. */
const Hd__Variable **symbols_visible(const struct symbols *symbols, struct place place,
                                     struct arena *arena);
