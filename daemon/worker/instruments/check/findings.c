/* Turns the check buffer's records into a report: one finding for each suspect that was hit. */
#include "daemon/worker/instruments/check/checker.h"
#include "daemon/worker/instruments/check/hit_text.h"
#include "proto/base/text.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <sys/param.h>

enum { MAX_CLAUSES = 3 };

static bool matches_path(const char *glob, const char *path) {
  for (const char *tail = path; *glob && fnmatch(glob, tail, 0) != 0; tail++)
    if (!(tail = strchr(tail, '/')))
      return false;
  return true;
}

static bool suppresses(const Hd__Resumable *map, const Hd__Suppression *suppression,
                       const Hd__Suspect *suspect) {
  return suppression->kinds >> suspect->kind & 1 &&
         (!suppression->line || suppression->line == suspect->line) &&
         (!*suppression->kernel || fnmatch(suppression->kernel, map->kernel, 0) == 0) &&
         matches_path(suppression->file, map->files[suspect->file]);
}

/* With `used`, which is by suppression, marks those that cover it, and its comments too. */
static bool cover(const struct machine *machine, const Hd__Suspect *suspect, bool *used) {
  const Hd__Resumable *map = machine->facts.map;
  const Hd__Checks *checks = machine->checker->checks;
  bool covered = false;
  for (size_t i = 0; i < map->n_allowances; i++) {
    Hd__Allowance *allowance = map->allowances[i];
    if (allowance->kind != suspect->kind || allowance->line != suspect->line ||
        !equal(allowance->file, map->files[suspect->file]))
      continue;
    covered = true;
    allowance->used |= used != NULL;
  }
  for (size_t i = 0; i < checks->n_suppressions; i++) {
    if (!suppresses(map, checks->suppressions[i], suspect))
      continue;
    covered = true;
    if (used)
      used[i] = true;
  }
  return covered;
}

bool suspect_is_allowed(const struct machine *machine, const Hd__Suspect *suspect) {
  return cover(machine, suspect, NULL);
}

static const uint64_t *record_of(const struct machine *machine, size_t check_site) {
  return &machine->checker->tables[RECORD_AT(check_site)];
}

static struct hit hit_of(const struct machine *machine, size_t check_site) {
  const uint64_t *record = record_of(machine, check_site);
  const uint64_t *pieces = &record[RECORD_EXAMPLE];
  struct hit hit = {.check_site = machine->facts.map->check_sites[check_site],
                    .thread = pieces[0] >> 32 & ~RANK_POOR,
                    .point = (uint32_t)pieces[0],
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

static Hd__Witness *witness(const struct machine *machine, uint64_t thread, uint32_t at,
                            const Hd__CheckSite *check_site, struct arena *arena) {
  const Hd__Resumable *map = machine->facts.map;
  const struct grid *grid = &machine->facts.grid;
  const Hd__Point *point = map->points[at];
  Hd__Witness *made = must(arena_alloc(arena, sizeof *made));
  hd__witness__init(made);
  made->thread = thread;
  made->n_global_id = made->n_local_id = made->n_group_id = 3;
  made->global_id = must(arena_array(arena, 9, sizeof(uint64_t)));
  made->local_id = made->global_id + 3;
  made->group_id = made->global_id + 6;
  uint64_t group = thread / machine->facts.group_size;
  for (int axis = 0; axis < 3; axis++) {
    made->local_id[axis] = thread % grid->local[axis];
    made->group_id[axis] = group % grid_groups_on(grid, axis);
    made->global_id[axis] =
        grid->offset[axis] + made->group_id[axis] * grid->local[axis] + made->local_id[axis];
    thread /= grid->local[axis];
    group /= grid_groups_on(grid, axis);
  }
  made->stack = must(arena_array(arena, point->depth, sizeof(Hd__SourceLine *)));
  made->stack[made->n_stack++] = source_line(map, point->scope, point->file, point->line, arena);
  made->stack[0]->text = map->suspects[check_site->suspect]->text;
  for (const Hd__Scope *callee = map->scopes[function_scope(map, point->scope)];
       callee->parent && made->n_stack < point->depth;
       callee = map->scopes[function_scope(map, callee->parent)])
    made->stack[made->n_stack++] =
        source_line(map, callee->parent, callee->call_file, callee->call_line, arena);
  return made;
}

/* The check site of the suspect with the best example. */
static size_t best_check_site(const struct machine *machine, uint32_t suspect) {
  const Hd__Resumable *map = machine->facts.map;
  size_t best = SIZE_MAX;
  for (size_t i = 0; i < map->n_check_sites; i++)
    if (map->check_sites[i]->suspect == suspect &&
        (best == SIZE_MAX ||
         record_of(machine, i)[RECORD_EXAMPLE] < record_of(machine, best)[RECORD_EXAMPLE]))
      best = i;
  return best;
}

static void add_clause(struct bytes *text, struct machine *machine, size_t check_site) {
  uint64_t threads = record_of(machine, check_site)[RECORD_THREADS];
  struct hit hit = hit_of(machine, check_site);
  text_format(text, "%s%" PRIu64 " thread%s ", bytes_length(text) ? "; " : "", threads,
              threads == 1 ? "" : "s");
  word_hit(text, &machine->debuggee, &hit);
}

/* The other races of a line would only repeat the first. */
static char *word_finding(struct machine *machine, size_t best, struct arena *arena) {
  const Hd__Resumable *map = machine->facts.map;
  const Hd__CheckSite *first = map->check_sites[best];
  struct bytes text = {0};
  add_clause(&text, machine, best);
  for (size_t i = 0, clauses = 1; i < map->n_check_sites && clauses < MAX_CLAUSES; i++) {
    const Hd__CheckSite *check_site = map->check_sites[i];
    if (i == best || check_site->suspect != first->suspect ||
        !record_of(machine, i)[RECORD_THREADS] ||
        (is_race(check_site) && check_site->object == first->object))
      continue;
    add_clause(&text, machine, i);
    clauses++;
  }
  return text_finish(&text, arena);
}

static uint64_t threads_of(const struct machine *machine, uint32_t suspect) {
  return machine->checker->tables[SUSPECT_AT(machine->facts.map->n_check_sites, suspect)];
}

static Hd__Finding *make_finding(struct machine *machine, uint32_t suspect, struct arena *arena) {
  const Hd__Resumable *map = machine->facts.map;
  size_t best = best_check_site(machine, suspect);
  struct hit hit = hit_of(machine, best);
  Hd__Finding *finding = must(arena_alloc(arena, sizeof *finding));
  hd__finding__init(finding);
  finding->kind = map->suspects[suspect]->kind;
  finding->label = map->suspects[suspect]->label;
  finding->threads = threads_of(machine, suspect);
  finding->message = word_finding(machine, best, arena);
  finding->example = witness(machine, hit.thread, hit.point, hit.check_site, arena);
  const Hd__CheckSite *other = rival_of(map, &hit);
  if (other) {
    finding->other = witness(machine, (uint32_t)hit.details[1], other->point, other, arena);
    finding->other->n_stack = 1; /* cells know its line, but not who called it */
  }
  return finding;
}

static int by_line(const void *a, const void *b, void *context) {
  const Hd__Resumable *map = context;
  const Hd__Suspect *first = map->suspects[*(const uint32_t *)a];
  const Hd__Suspect *second = map->suspects[*(const uint32_t *)b];
  if (first->file != second->file)
    return strcmp(map->files[first->file], map->files[second->file]);
  if (first->line != second->line)
    return first->line < second->line ? -1 : 1;
  return first->kind != second->kind ? (int)first->kind - (int)second->kind
                                     : strcmp(first->label, second->label);
}

bool findings_report(struct machine *machine, struct arena *arena, Hd__Progress *progress) {
  const Hd__Resumable *map = machine->facts.map;
  const struct checker *checker = machine->checker;
  const Hd__Checks *checks = checker->checks;
  if (!cl_succeeded(clEnqueueReadBuffer(machine->cl->queue, checker->check_buffer, CL_TRUE, 0,
                                        checker->table_words * sizeof(uint64_t), checker->tables, 0,
                                        NULL, NULL),
                    "read the checker's findings"))
    return false;
  AUTO_FREE bool *used = xalloc(checks->n_suppressions + 1, sizeof *used);
  AUTO_FREE uint32_t *found = xalloc(map->n_suspects + 1, sizeof *found);
  size_t count = 0;
  bool strayed = false;
  for (uint32_t i = 0; i < map->n_suspects; i++) {
    if (threads_of(machine, i) && checks->kinds && !(checks->kinds >> map->suspects[i]->kind & 1))
      strayed = true;
    else if (threads_of(machine, i) && !cover(machine, map->suspects[i], used))
      found[count++] = i;
  }
  qsort_r(found, count, sizeof *found, by_line, (void *)map);

  Hd__CheckReport *report = progress->check = must(arena_alloc(arena, sizeof *report));
  hd__check_report__init(report);
  report->findings = must(arena_array(arena, count + 1, sizeof(Hd__Finding *)));
  for (; report->n_findings < MIN(count, MAX_FINDINGS); report->n_findings++)
    report->findings[report->n_findings] = make_finding(machine, found[report->n_findings], arena);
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
