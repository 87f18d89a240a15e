/* Lists the lines on which the user has allowed a kind of finding, with a comment such as this:
 *
 *   total += x;  // heddle: allow(race, uninitialized)
 *
 * The tests on such a line are still made. The map only says which findings are allowed. */
#include "daemon/compiler/lower/check/checker.h"

static void add_allowances(struct lowering *lowering, const Hd__Point *point) {
  Hd__Resumable *map = lowering->map;
  const char *mark = strstr(text_of_line(lowering, point, SIZE_MAX), "heddle:");
  if (!mark)
    return;
  mark += strlen("heddle:");
  mark += strspn(mark, " \t");
  if (!starts_with(mark, "allow("))
    return;
  mark += strlen("allow(");
  char *names = text_slice(lowering->arena, mark, strcspn(mark, ")"));
  for (char *at = names; (at = strpbrk(at, ",\t"));)
    *at = ' ';
  for (uint32_t kind = 0; kind < FINDING_KINDS; kind++) {
    if (!(lowering->request->checks >> kind & 1) || !matches(finding_kind_names[kind], names))
      continue;
    Hd__Allowance *allowance = must(arena_alloc(lowering->arena, sizeof *allowance));
    hd__allowance__init(allowance);
    allowance->kind = kind;
    allowance->file = map->files[point->file];
    allowance->line = point->line;
    APPEND(lowering->arena, map->allowances, map->n_allowances, allowance);
  }
}

void find_allowances(struct lowering *lowering) {
  struct table seen = {0};
  for (size_t i = 0; i < lowering->map->n_points; i++) {
    const Hd__Point *point = lowering->map->points[i];
    const char *line = format(lowering, "%u %u", point->file, point->line);
    if (!table_find_name(&seen, line))
      add_allowances(lowering, point);
    table_at_name(&seen, line);
  }
  table_free(&seen);
}
