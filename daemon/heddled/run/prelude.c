#include "daemon/heddled/run/prelude.h"

#include "daemon/heddled/policy/rates.h"
#include "proto/base/alloc.h"

#include "grid_prelude.cl.h"
#include "group_prelude.cl.h"

#include <inttypes.h>

bool prelude_needed(uint32_t traits) {
  return traits & (HD__TRAIT__GROUP_ID | HD__TRAIT__GRID_SIZE);
}

static char *define(const char *name, const uint64_t values[3]) {
  return xformat("#define %s %" PRIu64 ", %" PRIu64 ", %" PRIu64 "\n", name, values[0], values[1],
                 values[2]);
}

char *prelude_text(uint32_t traits, const struct grid *grid) {
  AUTO_FREE char *offset = define("HEDDLE_JOB_OFFSET", grid->offset);
  if (!(traits & HD__TRAIT__GRID_SIZE))
    return xformat("%s%s", offset, group_prelude_cl);
  uint64_t counts[3];
  for (int axis = 0; axis < 3; axis++)
    counts[axis] = grid_groups_on(grid, axis);
  AUTO_FREE char *size = define("HEDDLE_JOB_SIZE", grid->global);
  AUTO_FREE char *groups = define("HEDDLE_JOB_GROUPS", counts);
  return xformat("%s%s%s%s%s", offset, size, groups, group_prelude_cl, grid_prelude_cl);
}

uint64_t prelude_hash(uint32_t traits, const struct grid *grid) {
  uint64_t hash = rates_hash(1, grid->offset, sizeof grid->offset);
  if (!(traits & HD__TRAIT__GRID_SIZE))
    return hash;
  return rates_hash(rates_hash(hash, grid->global, sizeof grid->global), grid->local,
                    sizeof grid->local);
}
