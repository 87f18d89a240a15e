#include "daemon/compiler/lower/check_sites.h"

#include "daemon/compiler/lower/lines.h"

#include <inttypes.h>
#include <sys/param.h>

enum { MAX_SHOWN_LINE = 240 };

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
    [HD__CHECK_SITE__CAUSE__LOCKSTEP] = {HD__FINDING_KIND__RACE, "lockstep"},
};

char *text_of_line(struct lowering *lowering, const Hd__Point *point, size_t most) {
  const char *text = lines_text(&lowering->lines, lowering->map->files[point->file], point->line);
  text += strspn(text, " \t");
  size_t length = MIN(strcspn(text, "\r\n"), most);
  while (length && (text[length] & 0xc0) == 0x80) /* within a UTF-8 sequence */
    length--;
  return text_slice(lowering->arena, text, length);
}

/* The record for a key. It holds the index plus 1 of what has that key, or 0 for the caller to fill
 * in. */
static uint32_t *numbered(struct lowering *lowering, const char *key) {
  return table_at_name(&lowering->site_numbers, key);
}

static uint32_t finding_site_of(struct lowering *lowering, Hd__CheckSite__Cause cause,
                                const Hd__Point *point) {
  Hd__Resumable *map = lowering->map;
  uint32_t *known =
      numbered(lowering, format(lowering, "finding_site %d %s %u %u", reported_as[cause].kind,
                                reported_as[cause].label, point->file, point->line));
  if (!*known) {
    Hd__FindingSite *finding_site = must(arena_alloc(lowering->arena, sizeof *finding_site));
    hd__finding_site__init(finding_site);
    finding_site->kind = reported_as[cause].kind;
    finding_site->label = reported_as[cause].label;
    finding_site->file = point->file;
    finding_site->line = point->line;
    finding_site->text = text_of_line(lowering, point, MAX_SHOWN_LINE);
    APPEND(lowering->arena, map->finding_sites, map->n_finding_sites, finding_site);
    *known = (uint32_t)map->n_finding_sites;
  }
  return *known - 1;
}

uint32_t add_check_site(struct lowering *lowering, struct check_site wanted) {
  Hd__Resumable *map = lowering->map;
  const char *operation = wanted.operation ? wanted.operation : "";
  uint32_t finding_site = finding_site_of(lowering, wanted.cause, map->points[wanted.point]);
  uint32_t *known = numbered(lowering, format(lowering, "check_site %u %d %u %u %" PRIu64 " %s",
                                              finding_site, wanted.cause, wanted.object,
                                              wanted.action, wanted.size, operation));
  if (!*known) {
    Hd__CheckSite *site = must(arena_alloc(lowering->arena, sizeof *site));
    hd__check_site__init(site);
    site->cause = wanted.cause;
    site->finding_site = finding_site;
    site->point = wanted.point;
    site->object = wanted.object == ANY_OBJECT ? 0 : wanted.object;
    site->action = wanted.action;
    site->size = wanted.size;
    site->operation = (char *)operation;
    APPEND(lowering->arena, map->check_sites, map->n_check_sites, site);
    *known = (uint32_t)map->n_check_sites;
  }
  return *known - 1;
}
