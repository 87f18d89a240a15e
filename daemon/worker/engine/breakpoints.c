#include "daemon/worker/engine/breakpoints.h"

#include "daemon/worker/device/last_error.h"
#include "daemon/worker/engine/locations.h"
#include "daemon/worker/expr/condition.h"
#include "proto/base/alloc.h"

#include <stdlib.h>
#include <utlist.h>

static bool parse(const struct launch_facts *facts, const char *text, struct breakpoint *breakpoint,
                  char **note) {
  const Hd__Resumable *map = facts->map;
  struct arena *arena = &breakpoint->arena;
  char *condition;
  const char *location = location_split(text, arena, &condition);
  if (!location_find(map, location, arena, &breakpoint->points, &breakpoint->count, note))
    return false;
  const Hd__Point *first = map->points[breakpoint->points[0]];
  breakpoint->shown.file = map->files[first->file];
  breakpoint->shown.line = first->line;
  breakpoint->shown.function = map->scopes[function_scope(map, first->scope)]->function;
  if (!condition)
    return true;
  struct problem problem = {0};
  breakpoint->shown.condition = condition;
  breakpoint->tests = must(arena_array(arena, breakpoint->count, sizeof(char *)));
  return condition_texts(facts, condition, breakpoint->points, breakpoint->count, arena,
                         breakpoint->tests, &problem) == READY ||
         fail_with_problem(&problem);
}

static void breakpoint_free(struct breakpoint *breakpoint) {
  arena_free(&breakpoint->arena);
  free(breakpoint);
}

bool breakpoints_add(struct breakpoints *breakpoints, const struct launch_facts *facts,
                     const char *text, struct arena *arena, struct breakpoint **added,
                     char **note) {
  struct breakpoint *breakpoint = xalloc(1, sizeof *breakpoint);
  char *moved = NULL;
  hd__breakpoint__init(&breakpoint->shown);
  if (!parse(facts, text, breakpoint, &moved)) {
    breakpoint_free(breakpoint);
    return false;
  }
  if (moved)
    *note = must(arena_string(arena, moved));
  breakpoint->shown.number = ++breakpoints->last_number;
  LL_APPEND(breakpoints->list, breakpoint);
  *added = breakpoint;
  return true;
}

bool breakpoints_delete(struct breakpoints *breakpoints, uint32_t number, uint64_t *count,
                        bool *conditional) {
  *count = 0;
  *conditional = false;
  for (struct breakpoint **link = &breakpoints->list; *link;) {
    struct breakpoint *breakpoint = *link;
    if (number && breakpoint->shown.number != number) {
      link = &breakpoint->next;
      continue;
    }
    ++*count;
    *conditional |= breakpoint->tests != NULL;
    *link = breakpoint->next;
    breakpoint_free(breakpoint);
  }
  return *count || !number || fail_with(HD__STATUS__NOT_FOUND, "there is no breakpoint %u", number);
}

void breakpoints_free(struct breakpoints *breakpoints) {
  struct breakpoint *breakpoint;
  struct breakpoint *next;
  LL_FOREACH_SAFE (breakpoints->list, breakpoint, next)
    breakpoint_free(breakpoint);
}
