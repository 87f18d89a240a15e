#include "daemon/worker/engine/locations.h"

#include "daemon/worker/device/last_error.h"
#include "daemon/worker/expr/debuggee.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/param.h>

#define SPACES " \t\r\n"
#define FORMS "write LINE, FILE:LINE or FUNCTION, perhaps followed by 'if CONDITION'"

static bool is_statement(const Hd__Point *point) {
  return point->kind == HD__POINT__KIND__STATEMENT;
}

static char *listed(struct arena *arena, char *list, const char *name) {
  AUTO_FREE char *known = xformat(" %s,", name);
  return strstr(list, known) ? list : must(arena_format(arena, "%s%s", list, known));
}

static bool fail_for_name(const char *what, const char *name, const Hd__Resumable *map,
                          const char *list) {
  return fail_with(HD__STATUS__NOT_FOUND, "%s has no code in a %s '%s'\nit has code in:%.*s",
                   map->kernel, what, name, (int)strlen(list) - 1, list);
}

/* Finds a file by the end of its path, or by the name of a function in it. */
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
    return fail_with(HD__STATUS__INVALID, "'%s' fits several files; give more of its path", name);
  return found || fail_for_name("file", name, map, known);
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
    return fail_with(HD__STATUS__NOT_FOUND,
                     "%s has no code at line %lu of %s; its last is at line %u", map->kernel,
                     wanted, map->files[file], last);
  if (line != wanted)
    *note = must(arena_format(arena, "line %lu has no code of its own in %s; moved to line %u",
                              wanted, map->kernel, line));
  for (uint32_t i = 0; i < map->n_points; i++)
    if (is_statement(map->points[i]) && map->points[i]->file == file &&
        map->points[i]->line == line)
      points[(*count)++] = i;
  return true;
}

/* Finds the first statement of each inlined call. */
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
  return *count || fail_for_name("function", name, map, known);
}

static char *trimmed(struct arena *arena, const char *text, size_t length) {
  while (length && isspace((unsigned char)text[length - 1]))
    length--;
  size_t skipped = MIN(strspn(text, SPACES), length);
  return must(arena_format(arena, "%.*s", (int)(length - skipped), text + skipped));
}

bool location_find(const Hd__Resumable *map, const char *location, struct arena *arena,
                   uint32_t **points, size_t *count, char **note) {
  const char *colon = strrchr(location, ':');
  const char *last = colon ? colon + 1 : location;
  last = trimmed(arena, last, strlen(last));
  *points = must(arena_array(arena, map->n_points, sizeof **points));
  *count = 0;
  char *end;
  unsigned long line = strtoul(last, &end, 10);
  bool numbered = isdigit((unsigned char)*last);
  if (!*last || (numbered && *end) || strpbrk(last, SPACES "+-"))
    return fail_with(HD__STATUS__INVALID, "'%s' is no place in the source\n" FORMS, location);
  if (!numbered)
    return locate_function(map, last, arena, *points, count);
  uint32_t file = 0;
  if (colon && !find_file(map, trimmed(arena, location, (size_t)(colon - location)), arena, &file))
    return false;
  return locate_line(map, file, line, arena, *points, count, note);
}

char *location_split(const char *text, struct arena *arena, char **condition) {
  for (const char *at = text; (at = strstr(at, "if")); at++) {
    if (at > text && isspace((unsigned char)at[-1]) && strchr(SPACES "(!", at[2])) {
      *condition = trimmed(arena, at + 2, strlen(at + 2));
      return trimmed(arena, text, (size_t)(at - text));
    }
  }
  *condition = NULL;
  return trimmed(arena, text, strlen(text));
}
