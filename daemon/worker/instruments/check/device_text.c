/* Writes the checker's part of a kernel's text: the constants that its device code needs, and
 * then that code. Tables by object or by point are written as macros, so that the driver can
 * fold a look-up wherever the index is a constant, as it nearly always is. */
#include "daemon/worker/instruments/check/checker.h"

#include "proto/base/array.h"

#include "cells.cl.h"
#include "check_buffer.h.h"
#include "hits.cl.h"
#include "lanes.cl.h"
#include "visits.cl.h"

#include <inttypes.h>

static uint64_t granularity_of(const struct checker *checker, size_t object) {
  return checker->shadows[object].granularity;
}

static uint64_t first_local_cell(const struct checker *checker, size_t object) {
  bool local = checker->map->objects[object]->space == HD__OBJECT__SPACE__LOCAL;
  return local ? checker->shadows[object].first_cell : 0;
}

static uint64_t forbidden_actions(const struct checker *checker, size_t object) {
  const Hd__Resumable *map = checker->map;
  const Hd__Checks *checks = checker->checks;
  if (map->objects[object]->space != HD__OBJECT__SPACE__BUFFER)
    return map->objects[object]->space == HD__OBJECT__SPACE__CONSTANT ? ACTION_WRITE | ACTION_ATOMIC
                                                                      : 0;
  uint32_t argument = checker->engine->arguments.argument_of[object];
  Hd__Checks__Mode mode =
      argument < checks->n_modes ? checks->modes[argument] : HD__CHECKS__MODE__READ_WRITE;
  if (mode == HD__CHECKS__MODE__READ_ONLY ||
      map->parameters[argument]->kind == HD__ARGUMENT__KIND__CONSTANT)
    return ACTION_WRITE | ACTION_ATOMIC;
  return mode == HD__CHECKS__MODE__WRITE_ONLY ? ACTION_READ | ACTION_ATOMIC : 0;
}

static uint64_t barrier_check_site(const struct checker *checker, size_t index) {
  const Hd__Point *point = checker->map->points[index];
  return point->kind == HD__POINT__KIND__BARRIER ? point->check_site : 0;
}

static void write_table(FILE *text, const struct checker *checker, const char *name, size_t count,
                        uint64_t (*value)(const struct checker *, size_t)) {
  fprintf(text, "#define %s(index) (0U", name);
  for (size_t i = 0; i < count; i++)
    if (value(checker, i))
      fprintf(text, " | ((index) == %zu ? %" PRIu64 "U : 0U)", i, value(checker, i));
  fputs(")\n", text);
}

void checker_write_constants(void *self, FILE *text) {
  const struct checker *checker = self;
  const struct layout *layout = &checker->engine->layout;
  const Hd__Resumable *map = checker->map;
  const struct constant constants[] = {
      {"CHECK_SITES", map->n_check_sites},
      {"FINDING_SITES", map->n_finding_sites},
      {"RACE_SITES", map->n_race_sites},
      {"HIT_LOG_AT", checker->hit_log_at},
      {"STOPS", checker->checks->stop_on != 0},
      {"RACES", checks_for(checker, KIND_BIT(RACE))},
      {"SAME_VALUES", checker->checks->same_value != 0},
      {"RACE_SITE_BITS", checker->race_site_bits},
      {"THREAD_BITS", checker->thread_bits},
      {"ITEM_BITS", checker->item_bits},
      {"LANE_BITS", checker->lane_bits},
      {"GLOBAL_PHASE_BITS", checker->phase_bits[0]},
      {"LOCAL_PHASE_BITS", checker->phase_bits[1]},
      {"GLOBAL_EPOCH_BITS", checker->epoch_bits[0]},
      {"LOCAL_EPOCH_BITS", checker->epoch_bits[1]},
      {"LANES", has_lanes(checker)},
      {"HAS_PHASES", has_lanes(checker) && map->has_phases},
      {"ASSUMES_LOCKSTEP", has_lanes(checker) && checker->checks->assume_lockstep},
      {"LOCKSTEP_SITE", checker->lockstep_site},
      {"LANE_LOG_AT", checker->lane_log_at},
      {"FORK_SLOTS", map->fork_slots},
      {"COUNTS_SETS", counts_sets(checker)},
      {"SET_COUNT_AT", checker->lane_log_at + LANE_LOG_SET_COUNT * sizeof(uint64_t)},
      {"SERIAL_GROUPS", layout->serial_groups},
      {"LOCAL_RACE_SITE_SHIFT", checker->local_race_site_shift},
      {"INSTRUMENT_LOCALS_AT", layout->instrument_locals_at},
      {"HAS_INSTRUMENT_LOCALS", layout->instrument_locals_at < layout->local_bytes},
      {"FINDS_DIVERGENCE", checks_for(checker, KIND_BIT(BARRIER_DIVERGENCE))},
  };
  constants_write(text, constants, COUNT(constants));
  write_table(text, checker, "GRANULARITY", map->n_objects, granularity_of);
  write_table(text, checker, "FIRST_LOCAL_CELL", map->n_objects, first_local_cell);
  write_table(text, checker, "FORBIDDEN", map->n_objects, forbidden_actions);
  write_table(text, checker, "BARRIER_CHECK_SITE", map->n_points, barrier_check_site);
}

void checker_write_code(void *self, FILE *text) {
  (void)self;
  fprintf(text, "%s%s%s%s%s", check_buffer_h, hits_cl, cells_cl, lanes_cl, visits_cl);
}
