/* Lists the tests that the text makes, the lines that they are reported at, and the lines on which
 * the user has allowed a kind of finding. */
#include "daemon/compiler/lower/check/checker.h"
#include "daemon/compiler/lower/lines.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

enum { MAX_SHOWN_LINE = 240, MAX_RACERS = 1 << 14 };

static const struct {
  Hd__FindingKind kind;
  char *label;
} reported_as[] = {
    [HD__CHECK_SITE__CAUSE__STRAY] = {HD__FINDING_KIND__OUT_OF_BOUNDS, ""},
    [HD__CHECK_SITE__CAUSE__INDEX] = {HD__FINDING_KIND__OUT_OF_BOUNDS, ""},
    [HD__CHECK_SITE__CAUSE__ALIGNMENT] = {HD__FINDING_KIND__MISALIGNED, ""},
    [HD__CHECK_SITE__CAUSE__MODE] = {HD__FINDING_KIND__ACCESS_MODE, ""},
    [HD__CHECK_SITE__CAUSE__DIVISION] = {HD__FINDING_KIND__DIVIDE_BY_ZERO, ""},
    [HD__CHECK_SITE__CAUSE__RACE] = {HD__FINDING_KIND__RACE, ""},
    [HD__CHECK_SITE__CAUSE__SAME_VALUE] = {HD__FINDING_KIND__RACE, "same-value"},
    [HD__CHECK_SITE__CAUSE__DIVERGENCE] = {HD__FINDING_KIND__BARRIER_DIVERGENCE, ""},
    [HD__CHECK_SITE__CAUSE__UNSET_READ] = {HD__FINDING_KIND__UNINITIALIZED, ""},
    [HD__CHECK_SITE__CAUSE__UNSET_LANE] = {HD__FINDING_KIND__UNINITIALIZED, ""},
    [HD__CHECK_SITE__CAUSE__NAN_MADE] = {HD__FINDING_KIND__NOT_A_NUMBER, ""},
    [HD__CHECK_SITE__CAUSE__NAN_READ] = {HD__FINDING_KIND__NOT_A_NUMBER, "input"},
};

static char *text_of_line(struct lowering *lowering, const Hd__Point *point, size_t most) {
  const char *text = lines_text(&lowering->lines, lowering->map->files[point->file], point->line);
  text += strspn(text, " \t");
  size_t length = MIN(strcspn(text, "\r\n"), most);
  while (length && (text[length] & 0xc0) == 0x80) /* within a UTF-8 sequence */
    length--;
  return text_slice(lowering->arena, text, length);
}

/* The index plus 1 of what has that key, or 0 for the caller to fill in. */
static uint32_t *numbered(struct lowering *lowering, const char *key) {
  return table_at_name(&lowering->numbers, key);
}

static uint32_t suspect_of(struct lowering *lowering, Hd__CheckSite__Cause cause,
                           const Hd__Point *point) {
  Hd__Resumable *map = lowering->map;
  uint32_t *known =
      numbered(lowering, spell(lowering, "suspect %d %s %u %u", reported_as[cause].kind,
                               reported_as[cause].label, point->file, point->line));
  if (!*known) {
    Hd__Suspect *suspect = must(arena_alloc(lowering->arena, sizeof *suspect));
    hd__suspect__init(suspect);
    suspect->kind = reported_as[cause].kind;
    suspect->label = reported_as[cause].label;
    suspect->file = point->file;
    suspect->line = point->line;
    suspect->text = text_of_line(lowering, point, MAX_SHOWN_LINE);
    APPEND(lowering->arena, map->suspects, map->n_suspects, suspect);
    *known = (uint32_t)map->n_suspects;
  }
  return *known - 1;
}

uint32_t add_check_site(struct lowering *lowering, struct check_site wanted) {
  Hd__Resumable *map = lowering->map;
  const char *operation = wanted.operation ? wanted.operation : "";
  uint32_t suspect = suspect_of(lowering, wanted.cause, map->points[wanted.point]);
  uint32_t *known =
      numbered(lowering, spell(lowering, "check_site %u %d %u %u %" PRIu64 " %s", suspect,
                               wanted.cause, wanted.object, wanted.action, wanted.size, operation));
  if (!*known) {
    Hd__CheckSite *check_site = must(arena_alloc(lowering->arena, sizeof *check_site));
    hd__check_site__init(check_site);
    check_site->cause = wanted.cause;
    check_site->suspect = suspect;
    check_site->point = wanted.point;
    check_site->object = wanted.object == ANY_OBJECT ? 0 : wanted.object;
    check_site->action = wanted.action;
    check_site->size = wanted.size;
    check_site->operation = (char *)operation;
    APPEND(lowering->arena, map->check_sites, map->n_check_sites, check_site);
    *known = (uint32_t)map->n_check_sites;
  }
  return *known - 1;
}

uint32_t add_racer(struct lowering *lowering, struct check_site check_site) {
  Hd__Resumable *map = lowering->map;
  uint32_t race = add_check_site(lowering, check_site);
  uint32_t *known = numbered(lowering, spell(lowering, "racer %u", race));
  if (*known)
    return *known - 1;
  check_site.cause = HD__CHECK_SITE__CAUSE__SAME_VALUE;
  if (check_site.action == ACTION_WRITE)
    add_check_site(lowering, check_site);
  APPEND(lowering->arena, map->racers, map->n_racers, race);
  if (map->n_racers == MAX_RACERS)
    refuse(lowering, "it shares memory between threads on more than %d lines", MAX_RACERS);
  *known = (uint32_t)map->n_racers;
  return *known - 1;
}

void sense(struct lowering *lowering, const char *condition, struct check_site check_site,
           const char *details) {
  say(lowering, "if (UNLIKELY(%s))\nRECORD_HIT(%u, %u, %s);", condition,
      add_check_site(lowering, check_site), check_site.point, details);
}

uint32_t add_check_point(struct lowering *lowering) {
  return add_point(lowering, HD__POINT__KIND__ACCESS);
}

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
    if (!(lowering->checks >> kind & 1) || !matches(finding_kind_names[kind], names))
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
  for (size_t i = 0; lowering->checks && i < lowering->map->n_points; i++) {
    const Hd__Point *point = lowering->map->points[i];
    if (!(*numbered(lowering, spell(lowering, "line %u %u", point->file, point->line)))++)
      add_allowances(lowering, point);
  }
}
