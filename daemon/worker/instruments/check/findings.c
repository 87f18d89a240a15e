/* Turns the check buffer's records into a report, with one finding for each finding site that has
 * been hit and that nothing allows. A finding's message has a clause for each of its first few
 * check sites, and its example is the hit of the lowest thread.
 *
 * Lockstep has one finding site for the whole kernel. Its finding lists the lines of the race sites
 * that have relied on it, and it is those lines that can be allowed. */
#include "daemon/worker/instruments/check/checker.h"
#include "daemon/worker/instruments/check/hit_text.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

enum { MAX_CLAUSES = 3, MAX_LOCKSTEP_LINES = 1000 };

static bool matches_path(const char *glob, const char *path) {
  for (const char *tail = path; *glob && fnmatch(glob, tail, 0) != 0; tail++)
    if (!(tail = strchr(tail, '/')))
      return false;
  return true;
}

static bool suppresses(const Hd__Resumable *map, const Hd__Suppression *suppression,
                       const Hd__FindingSite *finding_site) {
  return suppression->kinds >> finding_site->kind & 1 &&
         (!suppression->line || suppression->line == finding_site->line) &&
         (!*suppression->kernel || fnmatch(suppression->kernel, map->kernel, 0) == 0) &&
         matches_path(suppression->file, map->files[finding_site->file]);
}

/* Whether a comment or a suppression covers the finding site. If `used` is given, which has a flag
 * for each suppression, all that cover it are noted as used. */
static bool cover(const struct checker *checker, const Hd__FindingSite *finding_site, bool *used) {
  const Hd__Resumable *map = checker->map;
  const Hd__Checks *checks = checker->checks;
  bool covered = false;
  for (size_t i = 0; i < map->n_allowances; i++) {
    Hd__Allowance *allowance = map->allowances[i];
    if (allowance->kind != finding_site->kind || allowance->line != finding_site->line ||
        !equal(allowance->file, map->files[finding_site->file]))
      continue;
    covered = true;
    allowance->used |= used != NULL;
  }
  for (size_t i = 0; i < checks->n_suppressions; i++) {
    if (!suppresses(map, checks->suppressions[i], finding_site))
      continue;
    covered = true;
    if (used)
      used[i] = true;
  }
  return covered;
}

static bool is_of_lockstep(const struct checker *checker, uint32_t finding_site) {
  return has_lanes(checker) &&
         checker->map->check_sites[checker->lockstep_site]->finding_site == finding_site;
}

bool finding_is_allowed(const struct checker *checker, uint32_t finding_site) {
  return !is_of_lockstep(checker, finding_site) &&
         cover(checker, checker->map->finding_sites[finding_site], NULL);
}

static const uint64_t *record_of(const struct checker *checker, size_t check_site) {
  return &checker->tables[RECORD_AT(check_site)];
}

static struct hit hit_of(const struct checker *checker, size_t check_site) {
  const uint64_t *record = record_of(checker, check_site);
  const uint64_t *pieces = &record[RECORD_EXAMPLE];
  struct hit hit = {.check_site = checker->map->check_sites[check_site],
                    .thread = pieces[0] >> 32 & ~RANK_POOR,
                    .point = (uint32_t)pieces[0],
                    .call_path = (uint32_t)pieces[EXAMPLE_PIECES - 1],
                    .low = record[RECORD_LOW],
                    .high = record[RECORD_HIGH]};
  for (size_t i = 0; i < HIT_DETAILS; i++)
    hit.details[i] = pieces[2 * i + 2] << 32 | (uint32_t)pieces[2 * i + 1];
  return hit;
}

static Hd__SourceLine *source_line(const Hd__Resumable *map, uint32_t scope, uint32_t file,
                                   uint32_t line, struct arena *arena) {
  Hd__SourceLine *made = must(arena_alloc(arena, sizeof *made));
  hd__source_line__init(made);
  made->function = map->scopes[function_scope(map, scope)]->function;
  made->file = map->files[file];
  made->line = line;
  return made;
}

/* Turns a call path into its CALL points, the outermost first, and returns their number. The
 * compiler's call_paths.c has the numbering. There are none if the paths are too many to tell. */
static size_t calls_on(const Hd__Resumable *map, uint64_t path,
                       const Hd__Point *calls[WORD_LEVEL_MAX]) {
  AUTO_FREE uint64_t *paths = xalloc(map->n_functions, sizeof *paths);
  for (size_t i = map->n_functions; i--;) {
    paths[i] = 1;
    for (uint32_t at = map->functions[i]->first_point; at < map->functions[i]->end_point; at++)
      paths[i] += map->points[at]->callee ? paths[map->points[at]->callee] : 0;
    if (paths[i] > UINT32_MAX)
      return 0;
  }
  size_t count = 0;
  for (uint32_t function = 0; path && path < paths[function]; function = calls[count++]->callee) {
    Hd__Point *const *call = &map->points[map->functions[function]->first_point];
    for (path--; !(*call)->callee || path >= paths[(*call)->callee]; call++)
      path -= (*call)->callee ? paths[(*call)->callee] : 0;
    calls[count] = *call;
  }
  return count;
}

/* Adds the point's line, and those of the inlined calls around it. */
static void add_calls(Hd__Witness *example, const Hd__Resumable *map, const Hd__Point *point,
                      struct arena *arena) {
  example->stack[example->n_stack++] =
      source_line(map, point->scope, point->file, point->line, arena);
  for (const Hd__Scope *callee = map->scopes[function_scope(map, point->scope)]; callee->parent;
       callee = map->scopes[function_scope(map, callee->parent)])
    example->stack[example->n_stack++] =
        source_line(map, callee->parent, callee->call_file, callee->call_line, arena);
}

static Hd__Witness *witness(const struct checker *checker, uint64_t thread, uint32_t at,
                            const Hd__CheckSite *check_site, struct arena *arena) {
  const Hd__Resumable *map = checker->map;
  const struct grid *grid = &checker->engine->facts.grid;
  const Hd__Point *point = map->points[at];
  Hd__Witness *made = must(arena_alloc(arena, sizeof *made));
  hd__witness__init(made);
  made->thread = thread;
  made->n_global_id = made->n_local_id = made->n_group_id = 3;
  made->global_id = must(arena_array(arena, 9, sizeof(uint64_t)));
  made->local_id = made->global_id + 3;
  made->group_id = made->global_id + 6;
  uint64_t group = thread / checker->engine->facts.group_size;
  uint64_t item = thread % checker->engine->facts.group_size;
  uint64_t shape[3];
  grid_group_shape(grid, group, shape);
  for (int axis = 0; axis < 3; axis++) {
    made->local_id[axis] = item % shape[axis];
    made->group_id[axis] = group % grid_groups_on(grid, axis);
    made->global_id[axis] =
        grid->offset[axis] + made->group_id[axis] * grid->local[axis] + made->local_id[axis];
    item /= shape[axis];
    group /= grid_groups_on(grid, axis);
  }
  made->stack = must(arena_array(arena, WORD_LEVEL_MAX, sizeof(Hd__SourceLine *)));
  add_calls(made, map, point, arena);
  made->stack[0]->text = map->finding_sites[check_site->finding_site]->text;
  return made;
}

/* Of a finding site's check sites, gives the one whose example has the lowest rank. */
static size_t best_check_site(const struct checker *checker, uint32_t finding_site) {
  const Hd__Resumable *map = checker->map;
  size_t best = SIZE_MAX;
  for (size_t i = 0; i < map->n_check_sites; i++)
    if (map->check_sites[i]->finding_site == finding_site &&
        (best == SIZE_MAX ||
         record_of(checker, i)[RECORD_EXAMPLE] < record_of(checker, best)[RECORD_EXAMPLE]))
      best = i;
  return best;
}

static void add_clause(struct bytes *text, struct checker *checker, size_t check_site) {
  uint64_t threads = record_of(checker, check_site)[RECORD_THREADS];
  struct hit hit = hit_of(checker, check_site);
  text_format(text, "%s%" PRIu64 " thread%s ", bytes_length(text) ? "; " : "", threads,
              threads == 1 ? "" : "s");
  hit_add_text(text, &checker->engine->debuggee, &hit);
}

/* Further races on the same object are left out, since they would only repeat the first. */
static char *describe_finding(struct checker *checker, size_t best, struct arena *arena) {
  const Hd__Resumable *map = checker->map;
  const Hd__CheckSite *first = map->check_sites[best];
  struct bytes text = {0};
  add_clause(&text, checker, best);
  for (size_t i = 0, clauses = 1; i < map->n_check_sites && clauses < MAX_CLAUSES; i++) {
    const Hd__CheckSite *check_site = map->check_sites[i];
    if (i == best || check_site->finding_site != first->finding_site ||
        !record_of(checker, i)[RECORD_THREADS] ||
        (is_race(check_site) && check_site->object == first->object))
      continue;
    add_clause(&text, checker, i);
    clauses++;
  }
  return text_finish(&text, arena);
}

static uint64_t threads_of(const struct checker *checker, uint32_t finding_site) {
  return checker->tables[FINDING_SITE_AT(checker->map->n_check_sites, finding_site)];
}

static void add_callers(Hd__Witness *example, const Hd__Resumable *map, uint32_t call_path,
                        struct arena *arena) {
  const Hd__Point *calls[WORD_LEVEL_MAX];
  for (size_t i = calls_on(map, call_path, calls); i--;)
    add_calls(example, map, calls[i], arena);
}

static Hd__Finding *make_finding(struct checker *checker, uint32_t finding_site,
                                 struct arena *arena) {
  const Hd__Resumable *map = checker->map;
  size_t best = best_check_site(checker, finding_site);
  struct hit hit = hit_of(checker, best);
  Hd__Finding *finding = must(arena_alloc(arena, sizeof *finding));
  hd__finding__init(finding);
  finding->kind = map->finding_sites[finding_site]->kind;
  finding->label = map->finding_sites[finding_site]->label;
  finding->threads = threads_of(checker, finding_site);
  finding->message = describe_finding(checker, best, arena);
  finding->example = witness(checker, hit.thread, hit.point, origin_of(map, &hit), arena);
  add_callers(finding->example, map, hit.call_path, arena);
  const Hd__CheckSite *other = rival_of(map, &hit);
  if (other) {
    finding->other = witness(checker, (uint32_t)hit.details[1], other->point, other, arena);
    finding->other->n_stack = 1; /* cells know its line, but not who called it */
  }
  return finding;
}

static int by_line(const void *a, const void *b, void *context) {
  const Hd__Resumable *map = context;
  const Hd__FindingSite *first = map->finding_sites[*(const uint32_t *)a];
  const Hd__FindingSite *second = map->finding_sites[*(const uint32_t *)b];
  if (first->file != second->file)
    return strcmp(map->files[first->file], map->files[second->file]);
  if (first->line != second->line)
    return first->line < second->line ? -1 : 1;
  return first->kind != second->kind ? (int)first->kind - (int)second->kind
                                     : strcmp(first->label, second->label);
}

/* Gives the lines that have relied on lockstep, but for those that are covered. */
static size_t find_lockstep_lines(const struct checker *checker, bool *used, struct arena *arena,
                                  Hd__SourceLine ***lines) {
  const Hd__Resumable *map = checker->map;
  AUTO_FREE uint32_t *points = xalloc(map->n_finding_sites + 1, sizeof *points);
  AUTO_FREE uint32_t *found = xalloc(map->n_finding_sites + 1, sizeof *found);
  size_t count = 0;
  for (size_t i = 0; i < map->n_race_sites; i++) {
    const Hd__CheckSite *site = map->check_sites[map->race_sites[i]];
    if (!checker
             ->tables[LISTED_AT(map->n_check_sites, map->n_finding_sites, map->n_race_sites, i)] ||
        points[site->finding_site] || cover(checker, map->finding_sites[site->finding_site], used))
      continue;
    points[site->finding_site] = site->point;
    found[count++] = site->finding_site;
  }
  qsort_r(found, count, sizeof *found, by_line, (void *)map);
  count = MIN(count, MAX_LOCKSTEP_LINES);
  *lines = must(arena_array(arena, count + 1, sizeof(Hd__SourceLine *)));
  for (size_t i = 0; i < count; i++) {
    const Hd__Point *point = map->points[points[found[i]]];
    (*lines)[i] = source_line(map, point->scope, point->file, point->line, arena);
    (*lines)[i]->text = map->finding_sites[found[i]]->text;
  }
  return count;
}

static void add_lines(Hd__Finding *finding, Hd__SourceLine **lines, size_t count,
                      struct arena *arena) {
  struct bytes text = {0};
  text_format(&text, "%s; the line%s", finding->message, count == 1 ? " is" : "s are");
  for (size_t i = 0; i < count; i++) {
    bool same_file = i && equal(lines[i]->file, lines[i - 1]->file);
    text_format(&text, "%s %s%s%u", i ? "," : "", same_file ? "" : lines[i]->file,
                same_file ? "" : ":", lines[i]->line);
  }
  finding->message = text_finish(&text, arena);
  finding->lines = lines;
  finding->n_lines = count;
}

bool findings_report(struct checker *checker, struct arena *arena, Hd__Progress *progress) {
  const Hd__Resumable *map = checker->map;
  const Hd__Checks *checks = checker->checks;
  if (!device_succeeded(device_read(checker->engine->device, checker->check_buffer.handle, 0,
                                    checker->table_words * sizeof(uint64_t), checker->tables),
                        "read the checker's findings"))
    return false;
  AUTO_FREE bool *used = xalloc(checks->n_suppressions + 1, sizeof *used);
  AUTO_FREE uint32_t *found = xalloc(map->n_finding_sites + 1, sizeof *found);
  size_t count = 0;
  bool strayed = false;
  for (uint32_t i = 0; i < map->n_finding_sites; i++) {
    if (threads_of(checker, i) && checks->kinds &&
        !(checks->kinds >> map->finding_sites[i]->kind & 1))
      strayed = true;
    else if (threads_of(checker, i) &&
             (is_of_lockstep(checker, i) || !cover(checker, map->finding_sites[i], used)))
      found[count++] = i;
  }
  Hd__SourceLine **lines = NULL;
  size_t line_count = find_lockstep_lines(checker, used, arena, &lines);
  qsort_r(found, count, sizeof *found, by_line, (void *)map);

  Hd__CheckReport *report = progress->check = must(arena_alloc(arena, sizeof *report));
  hd__check_report__init(report);
  report->findings = must(arena_array(arena, count + 1, sizeof(Hd__Finding *)));
  report->n_findings = MIN(count, MAX_FINDINGS);
  for (size_t i = 0; i < report->n_findings; i++) {
    report->findings[i] = make_finding(checker, found[i], arena);
    if (is_of_lockstep(checker, found[i]))
      add_lines(report->findings[i], lines, line_count, arena);
  }
  report->left_out = count - report->n_findings;
  report->used_suppressions =
      must(arena_array(arena, checks->n_suppressions + 1, sizeof(uint32_t)));
  for (uint32_t i = 0; i < checks->n_suppressions; i++)
    if (used[i])
      report->used_suppressions[report->n_used_suppressions++] = i;
  report->allowances = map->allowances;
  report->n_allowances = map->n_allowances;
  report->shadow_bytes = (checker->cells + checker->witnesses) * sizeof(uint64_t);
  if (strayed)
    progress->notes[progress->n_notes++] =
        "accesses out of bounds were skipped; check for out-of-bounds to see them";
  if (checker->tables[CHECK_BUFFER_SATURATED])
    report->incomplete =
        "a group passed more barriers than the checker can count, so it could not look for later "
        "races\nuse a smaller grid or fewer iterations, or leave `race` out of the checks";
  return true;
}
