/* A job's breakpoints. Each is a set of points, and perhaps a condition.
 *
 * A condition is compiled to OpenCL C and built into the kernel, so that it costs only its own
 * instructions. The quick build has the other breakpoints built in as well, while the full build
 * finds those in its table of levels. Whoever changes the list must therefore outdate the builds
 * and that table. */
#pragma once

#include "daemon/worker/expr/debuggee.h"
#include "proto/inspect.pb-c.h"

struct breakpoint {
  Hd__Breakpoint shown;
  uint32_t *points;
  size_t count;
  /* NULL without a condition. Otherwise it has, for each point, the text that tests it there, or
   * NULL where one of its variables is out of scope. */
  char **tests;
  struct arena arena;
  struct breakpoint *next;
};

/* All zeros is none. */
struct breakpoints {
  struct breakpoint *list; /* oldest first */
  uint32_t last_number;
};

/* Adds "LOCATION" or "LOCATION if CONDITION". If the place has moved to a later line, this sets
 * `*note` to say so, in the arena. */
bool breakpoints_add(struct breakpoints *breakpoints, const struct launch_facts *facts,
                     const char *text, struct arena *arena, struct breakpoint **added, char **note);

/* Deletes one by its number, or all for 0. It says how many that was, and whether any of them had a
 * condition. */
bool breakpoints_delete(struct breakpoints *breakpoints, uint32_t number, uint64_t *count,
                        bool *conditional);

void breakpoints_free(struct breakpoints *breakpoints);
