#include "daemon/worker/instruments/check/checker.h"

#include "daemon/worker/engine/fault.h"
#include "daemon/worker/instruments/check/hit_text.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/random.h>

enum {
  SHADOW_RATIO = 8, /* what a buffer of single bytes needs for its cells alone */
  FEWEST_WITNESSES = 1 << 12,
  MOST_WITNESSES = 1 << 23,
  FEWEST_EPOCH_BITS = 4,
  TIME_BITS = 32, /* a thread keeps its epoch and its phase in one uint */
  ACTION_BITS = 3,
};

static struct sized_buffer cache;

static uint32_t bits_for(uint64_t count) {
  return count > 1 ? 64 - (uint32_t)__builtin_clzll(count - 1) : 1;
}

static bool has_barriers(const Hd__Resumable *map) {
  for (size_t i = 0; i < map->n_points; i++)
    if (map->points[i]->kind == HD__POINT__KIND__BARRIER)
      return true;
  return false;
}

/* The thread's bits are rounded up, so that grids of about one size share a build. The epoch gets
 * nearly all that are left, since to run out of phases only loses findings of lockstep. */
static bool share_out_bits(struct checker *checker, uint64_t threads) {
  const Hd__Resumable *map = checker->map;
  bool has_phases = has_lanes(checker) && map->has_phases;
  checker->thread_bits = MIN(roundup(MAX(bits_for(threads), 20), 3), 31);
  checker->race_site_bits = bits_for(map->n_race_sites);
  checker->item_bits = bits_for(checker->engine->facts.group_size);
  checker->local_race_site_shift =
      MAX(CELL_HINT_SHIFT + checker->item_bits + checker->race_site_bits, CELL_RACE_SITE_SHIFT);
  checker->lane_bits = has_lanes(checker) ? 1 + ACTION_BITS + (has_phases ? ACTION_BITS : 0) : 0;
  for (size_t local = 0; local < 2; local++) {
    uint32_t taken = checker->race_site_bits + checker->lane_bits +
                     (local ? checker->local_race_site_shift + checker->item_bits
                            : CELL_RACE_SITE_SHIFT + checker->thread_bits);
    if (taken + FEWEST_EPOCH_BITS > 64)
      return false;
    uint32_t left = MIN(64 - taken, TIME_BITS);
    checker->phase_bits[local] = !has_phases ? 0 : has_barriers(map) ? left / 4 : left - 1;
    checker->epoch_bits[local] = left - checker->phase_bits[local];
  }
  return true;
}

static bool create(struct engine *engine, const Hd__Begin *begin, void **self) {
  if (!begin->resume->checks)
    return true;
  const Hd__Resumable *map = engine->facts.map;
  struct checker *checker = *self = xalloc(1, sizeof *checker);
  checker->engine = engine;
  checker->map = map;
  checker->checks = must(arena_clone(&engine->arena, &begin->resume->checks->base));
  size_t sites = map->n_check_sites + map->n_finding_sites + map->n_race_sites;
  checker->hit_log_at =
      layout_add_to_frames(&engine->layout, sizeof(uint64_t) * HIT_LOG_WORDS(sites));
  if (counts_sets(checker) || (has_lanes(checker) && map->fork_slots))
    checker->lane_log_at = layout_add_to_frames(
        &engine->layout, sizeof(uint64_t) * (LANE_LOG_SINCE + map->fork_slots));
  for (uint32_t i = 0; i < map->n_check_sites; i++)
    if (map->check_sites[i]->cause == HD__CHECK_SITE__CAUSE__LOCKSTEP)
      checker->lockstep_site = i;
  shadows_plan(checker, begin->job);

  uint64_t threads = engine->facts.groups * engine->facts.group_size;
  if (!share_out_bits(checker, threads))
    return fail_with(HD__STATUS__LIMIT,
                     "%s shares memory on too many lines to look for races among %" PRIu64
                     " threads\nuse a smaller grid, or leave `race` out of the checks",
                     map->kernel, threads);
  return engine->device->has_wide_atomics ||
         fail_with(HD__STATUS__UNSUPPORTED,
                   "the checker needs 64-bit atomics, which the device lacks");
}

/* Gives a power of two: two witnesses for each cell, as far as the ratio of shadow to memory
 * allows. */
static uint64_t count_witnesses(const struct checker *checker) {
  if (!checks_for(checker, KIND_BIT(RACE)) || !checker->cells)
    return 0;
  uint64_t room = checker->shadowed_bytes * SHADOW_RATIO / sizeof(uint64_t) - checker->cells;
  uint64_t count = FEWEST_WITNESSES;
  while (count < MOST_WITNESSES && count < 2 * checker->cells && 2 * count <= room)
    count *= 2;
  return count;
}

static void fill_tables(const struct checker *checker) {
  const Hd__Resumable *map = checker->map;
  uint64_t *tables = checker->tables;
  must_succeed(getrandom(&tables[CHECK_BUFFER_SALT], sizeof *tables, 0) == sizeof *tables);
  tables[CHECK_BUFFER_WITNESSES_AT] = checker->table_words;
  tables[CHECK_BUFFER_WITNESS_MASK] = checker->witnesses - 1;
  for (size_t i = 0; i < map->n_check_sites; i++) {
    const Hd__FindingSite *finding_site = map->finding_sites[map->check_sites[i]->finding_site];
    bool allowed = finding_is_allowed(checker, map->check_sites[i]->finding_site);
    bool stops = !allowed && checker->checks->stop_on >> finding_site->kind & 1;
    uint64_t *record = &tables[RECORD_AT(i)];
    record[RECORD_SITE] = (uint64_t)map->check_sites[i]->finding_site << SITE_FINDING_SHIFT |
                          (allowed ? SITE_ALLOWED : 0) | (stops ? SITE_STOPS : 0) |
                          map->check_sites[i]->action;
    record[RECORD_LOW] = INT64_MAX;
    record[RECORD_HIGH] = (uint64_t)INT64_MIN;
    memset(&record[RECORD_EXAMPLE], 0xff, EXAMPLE_PIECES * sizeof *record);
  }
  for (size_t i = 0; i < map->n_race_sites; i++)
    tables[RACE_SITE_AT(map->n_check_sites, map->n_finding_sites, i)] = map->race_sites[i];
}

static bool allocate(void *self, uint64_t *budget) {
  struct checker *checker = self;
  const struct device *device = checker->engine->device;
  const Hd__Resumable *map = checker->map;
  checker->table_words =
      LISTED_AT(map->n_check_sites, map->n_finding_sites, map->n_race_sites, map->n_race_sites);
  checker->witnesses = count_witnesses(checker);
  uint64_t bytes = check_buffer_bytes(checker);
  uint64_t limit = MIN(*budget, device->max_buffer_bytes);
  if (bytes > limit)
    return fail_with(
        HD__STATUS__LIMIT,
        "checking %s needs %" PRIu64 " bytes of shadow memory for %" PRIu64
        " bytes of buffers, and the budget is %" PRIu64
        "\nuse smaller buffers, leave `race` and `uninitialized` out of the checks, or "
        "raise the daemon's resumable_memory",
        map->kernel, bytes, checker->shadowed_bytes, limit);
  *budget -= bytes;
  uint64_t *first_cells = arguments_instrument_words(&checker->engine->arguments);
  for (size_t i = 0; i < map->n_objects; i++)
    first_cells[i] = first_buffer_cell(checker) + checker->shadows[i].first_cell;
  checker->tables = xalloc(checker->table_words, sizeof *checker->tables);
  fill_tables(checker);

  device_error error = 0;
  if (cache.bytes >= bytes) {
    checker->check_buffer = buffer_cache_take(&cache);
  } else {
    error = device_allocate(device, bytes, NULL, &checker->check_buffer.handle);
    checker->check_buffer.bytes = bytes;
  }
  if (!error)
    error = device_write(device, checker->check_buffer.handle, 0,
                         checker->table_words * sizeof(uint64_t), checker->tables);
  return device_succeeded(error, "make room for the shadow memory") && unset_cells_fill(checker);
}

static device_buffer argument(void *self) {
  const struct checker *checker = self;
  return checker->check_buffer.handle;
}

/* Every fault of a checked job is a hit, which record_hit() has left in the thread's hit log. */
static char *describe_fault(void *self, uint64_t thread, struct arena *arena) {
  const struct checker *checker = self;
  struct debuggee *debuggee = &checker->engine->debuggee;
  size_t site_at = checker->hit_log_at + HIT_LOG_CHECK_SITE * sizeof(uint64_t);
  size_t details_at = checker->hit_log_at + HIT_LOG_DETAILS * sizeof(uint64_t);
  struct hit hit = {.check_site =
                        checker->map->check_sites[fault_frame_word(debuggee, thread, site_at)],
                    .thread = thread,
                    .point = fault_point(debuggee, thread)};
  for (size_t i = 0; i < HIT_DETAILS; i++)
    hit.details[i] = fault_frame_word(debuggee, thread, details_at + i * sizeof(uint64_t));
  hit.low = hit.high = hit.details[0];
  struct bytes text = {0};
  hit_add_text(&text, debuggee, &hit);
  return text_finish(&text, arena);
}

static bool report(void *self, struct arena *arena, Hd__Progress *progress) {
  return findings_report(self, arena, progress) &&
         (!progress->ended || unset_cells_report(self, arena, progress));
}

static void destroy(void *self) {
  struct checker *checker = self;
  buffer_cache_put(&cache, checker->check_buffer);
  arena_free(&checker->unset_arena);
  free(checker->shadows);
  free(checker->tables);
  free(checker);
}

const struct instrument checker_instrument = {
    .macro = "CHECKED",
    .parameter = "global ulong *check_buffer",
    .create = create,
    .allocate = allocate,
    .write_constants = checker_write_constants,
    .write_code = checker_write_code,
    .argument = argument,
    .describe_fault = describe_fault,
    .report = report,
    .destroy = destroy,
};
