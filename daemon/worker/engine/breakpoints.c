/* Breakpoints: from what the user typed to points. The full build reads plain ones from a table.
 * All others are built into the kernel, so that a condition costs only its own instructions. */
#include "daemon/worker/engine/engine.h"
#include "daemon/worker/expr/condition.h"
#include "proto/base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/param.h>
#include <utlist.h>

#define SPACES " \t\r\n"
#define FORMS "write LINE, FILE:LINE or FUNCTION, perhaps followed by 'if CONDITION'"

static bool is_statement(const Hd__Point *point) {
  return point->kind == HD__POINT__KIND__STATEMENT;
}

static char *listed(struct arena *arena, char *list, const char *name) {
  AUTO_FREE char *known = xformat(" %s,", name);
  return strstr(list, known) ? list : must(arena_format(arena, "%s%s", list, known));
}

static bool refuse_name(const char *what, const char *name, const Hd__Resumable *map,
                        const char *list) {
  return refuse(HD__STATUS__NOT_FOUND, "%s has no code in a %s '%s'\nit has code in:%.*s",
                map->kernel, what, name, (int)strlen(list) - 1, list);
}

/* A function's name stands for its file. */
static bool find_file(const Hd__Resumable *map, const char *name, struct arena *arena,
                      uint32_t *file) {
  char *known = "";
  size_t found = 0;
  name += strncmp(name, "./", 2) == 0 ? 2 : 0;
  for (uint32_t i = 0; i < map->n_files; i++) {
    known = listed(arena, known, map->files[i]);
    if (!path_ends_with(name, map->files[i]) && !path_ends_with(map->files[i], name))
      continue;
    *file = i;
    if (strcmp(name, map->files[i]) == 0)
      return true;
    found++;
  }
  for (size_t i = 0; i < map->n_points && !found; i++) {
    *file = map->points[i]->file;
    found = strcmp(map->scopes[function_scope(map, map->points[i]->scope)]->function, name) == 0;
  }
  if (found > 1)
    return refuse(HD__STATUS__INVALID, "'%s' fits several files; give more of its path", name);
  return found || refuse_name("file", name, map, known);
}

static bool locate_line(const Hd__Resumable *map, uint32_t file, unsigned long wanted,
                        struct arena *arena, uint32_t *points, size_t *count, char **note) {
  uint32_t line = UINT32_MAX;
  uint32_t last = 0;
  for (size_t i = 0; i < map->n_points; i++) {
    const Hd__Point *point = map->points[i];
    if (!is_statement(point) || point->file != file)
      continue;
    last = MAX(last, point->line);
    line = point->line >= wanted ? MIN(line, point->line) : line;
  }
  if (line == UINT32_MAX || !wanted)
    return refuse(HD__STATUS__NOT_FOUND, "%s has no code at line %lu of %s; its last is at line %u",
                  map->kernel, wanted, map->files[file], last);
  if (line != wanted)
    *note = must(arena_format(arena, "line %lu has no code of its own in %s; moved to line %u",
                              wanted, map->kernel, line));
  for (uint32_t i = 0; i < map->n_points; i++)
    if (is_statement(map->points[i]) && map->points[i]->file == file &&
        map->points[i]->line == line)
      points[(*count)++] = i;
  return true;
}

/* The first statement of each inlined call. */
static bool locate_function(const Hd__Resumable *map, const char *name, struct arena *arena,
                            uint32_t *points, size_t *count) {
  AUTO_FREE bool *entered = xalloc(map->n_scopes, sizeof *entered);
  char *known = "";
  for (uint32_t i = 0; i < map->n_points; i++) {
    uint32_t scope = function_scope(map, map->points[i]->scope);
    if (!is_statement(map->points[i]) || entered[scope])
      continue;
    entered[scope] = true;
    known = listed(arena, known, map->scopes[scope]->function);
    if (strcmp(map->scopes[scope]->function, name) == 0)
      points[(*count)++] = i;
  }
  return *count || refuse_name("function", name, map, known);
}

static char *trimmed(struct arena *arena, const char *text, size_t length) {
  while (length && isspace((unsigned char)text[length - 1]))
    length--;
  size_t skipped = MIN(strspn(text, SPACES), length);
  return must(arena_format(arena, "%.*s", (int)(length - skipped), text + skipped));
}

bool breakpoints_locate(const struct machine *machine, const char *location, struct arena *arena,
                        uint32_t **points, size_t *count, char **note) {
  const Hd__Resumable *map = machine->facts.map;
  const char *colon = strrchr(location, ':');
  const char *last = colon ? colon + 1 : location;
  last = trimmed(arena, last, strlen(last));
  *points = must(arena_array(arena, map->n_points, sizeof **points));
  *count = 0;
  char *end;
  unsigned long line = strtoul(last, &end, 10);
  bool numbered = isdigit((unsigned char)*last);
  if (!*last || (numbered && *end) || strpbrk(last, SPACES "+-"))
    return refuse(HD__STATUS__INVALID, "'%s' is no place in the source\n" FORMS, location);
  if (!numbered)
    return locate_function(map, last, arena, *points, count);
  uint32_t file = 0;
  if (colon && !find_file(map, trimmed(arena, location, (size_t)(colon - location)), arena, &file))
    return false;
  return locate_line(map, file, line, arena, *points, count, note);
}

static const char *find_condition(const char *text) {
  for (const char *at = text; (at = strstr(at, "if")); at++)
    if (at > text && isspace((unsigned char)at[-1]) && strchr(SPACES "(!", at[2]))
      return at;
  return NULL;
}

static bool parse(const struct machine *machine, const char *text, struct breakpoint *breakpoint,
                  char **note) {
  const Hd__Resumable *map = machine->facts.map;
  struct arena *arena = &breakpoint->arena;
  const char *keyword = find_condition(text);
  const char *location = trimmed(arena, text, keyword ? (size_t)(keyword - text) : strlen(text));
  if (!breakpoints_locate(machine, location, arena, &breakpoint->points, &breakpoint->count, note))
    return false;
  const Hd__Point *first = map->points[breakpoint->points[0]];
  breakpoint->shown.file = map->files[first->file];
  breakpoint->shown.line = first->line;
  breakpoint->shown.function = map->scopes[function_scope(map, first->scope)]->function;
  if (!keyword)
    return true;
  struct problem problem = {0};
  breakpoint->shown.condition = trimmed(arena, keyword + 2, strlen(keyword + 2));
  breakpoint->tests = must(arena_array(arena, breakpoint->count, sizeof(char *)));
  return condition_texts(&machine->facts, breakpoint->shown.condition, breakpoint->points,
                         breakpoint->count, arena, breakpoint->tests, &problem) == READY ||
         refuse_for(&problem);
}

static void outdate(struct machine *machine, const struct breakpoint *breakpoint) {
  machine->levels_current = false;
  builds_forget(machine, QUICK_BUILD);
  if (breakpoint->tests)
    builds_forget(machine, FULL_BUILD);
}

static void breakpoint_free(struct breakpoint *breakpoint) {
  arena_free(&breakpoint->arena);
  free(breakpoint);
}

bool breakpoints_add(struct machine *machine, const char *text, struct arena *arena,
                     Hd__Breakpoint **added, char **note) {
  struct breakpoint *breakpoint = xalloc(1, sizeof *breakpoint);
  char *moved = NULL;
  hd__breakpoint__init(&breakpoint->shown);
  if (!parse(machine, text, breakpoint, &moved)) {
    breakpoint_free(breakpoint);
    return false;
  }
  if (moved)
    *note = must(arena_string(arena, moved));
  breakpoint->shown.number = ++machine->last_breakpoint;
  LL_APPEND(machine->breakpoints, breakpoint);
  outdate(machine, breakpoint);
  *added = &breakpoint->shown;
  return true;
}

bool breakpoints_delete(struct machine *machine, uint32_t number, uint64_t *count) {
  struct breakpoint *breakpoint;
  struct breakpoint *next;
  *count = 0;
  LL_FOREACH_SAFE (machine->breakpoints, breakpoint, next) {
    if (number && breakpoint->shown.number != number)
      continue;
    outdate(machine, breakpoint);
    LL_DELETE(machine->breakpoints, breakpoint);
    breakpoint_free(breakpoint);
    ++*count;
  }
  return *count || !number || refuse(HD__STATUS__NOT_FOUND, "there is no breakpoint %u", number);
}

uint8_t *breakpoints_levels(const struct machine *machine) {
  const Hd__Resumable *map = machine->facts.map;
  uint8_t *levels = xalloc(map->n_points, 1);
  for (size_t i = 0; i < map->n_points; i++)
    levels[i] = (uint8_t)(2 * map->points[i]->depth + !is_statement(map->points[i]));
  for (size_t i = 0; i < machine->move.target_count; i++)
    levels[machine->move.targets[i]] = LEVEL_RUN;
  const struct breakpoint *breakpoint;
  LL_FOREACH (machine->breakpoints, breakpoint)
    for (size_t i = 0; i < breakpoint->count && !breakpoint->tests; i++)
      levels[breakpoint->points[i]] = LEVEL_BREAKPOINT;
  return levels;
}
