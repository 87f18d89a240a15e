/* Setting a job's checks up: the check buffer, and the constants of the device code. */
#include "daemon/worker/instruments/check/checker.h"

#include <inttypes.h>
#include <sys/param.h>
#include <sys/random.h>

enum {
  SHADOW_RATIO = 8,
  FEWEST_WITNESSES = 1 << 12,
  MOST_WITNESSES = 1 << 23,
  FEWEST_EPOCH_BITS = 4,
};

/* Allocating takes longer than checking a short launch, so a job leaves a small check buffer to the
 * next.
 */
static struct spare spare;

static uint32_t bits_for(uint64_t count) {
  return count > 1 ? 64 - (uint32_t)__builtin_clzll(count - 1) : 1;
}

bool checker_create(struct machine *machine, Hd__Resumable *map, const Hd__Begin *begin) {
  struct checker *checker = machine->checker = xalloc(1, sizeof *checker);
  checker->checks = must(arena_clone(&machine->arena, &begin->resume->checks->base));
  machine->facts.notes = map->frame_bytes;
  map->frame_bytes += sizeof(uint64_t) * NOTES_WORDS(map->n_check_sites, map->n_suspects);
  shadows_plan(machine, begin);

  /* In steps, so that grids of about one size share a build. */
  uint64_t threads = machine->facts.groups * machine->facts.group_size;
  checker->thread_bits = MIN(roundup(MAX(bits_for(threads), 20), 3), 31);
  checker->racer_bits = bits_for(map->n_racers);
  checker->item_bits = bits_for(machine->facts.group_size);
  checker->local_racer_shift =
      MAX(CELL_MARK_SHIFT + checker->item_bits + checker->racer_bits, CELL_RACER_SHIFT);
  uint32_t taken =
      MAX(CELL_RACER_SHIFT + checker->thread_bits, checker->local_racer_shift + checker->item_bits);
  if (taken + checker->racer_bits + FEWEST_EPOCH_BITS > 64)
    return refuse(HD__STATUS__LIMIT,
                  "%s shares memory on too many lines to look for races among %" PRIu64
                  " threads\nuse a smaller grid, or leave `race` out of the checks",
                  map->kernel, threads);
  return machine->cl->has_wide_atomics ||
         refuse(HD__STATUS__UNSUPPORTED,
                "the checker needs 64-bit atomics, which the device lacks");
}

/* Two for each cell, as far as the ratio of shadow to memory allows. */
static uint64_t count_witnesses(const struct machine *machine) {
  const struct checker *checker = machine->checker;
  if (!checks_for(checker, KIND_BIT(RACE)) || !checker->cells)
    return 0;
  uint64_t room = checker->shadowed_bytes * SHADOW_RATIO / sizeof(uint64_t) - checker->cells;
  uint64_t count = FEWEST_WITNESSES;
  while (count < MOST_WITNESSES && count < 2 * checker->cells && 2 * count <= room)
    count *= 2;
  return count;
}

static void fill_tables(const struct machine *machine) {
  const Hd__Resumable *map = machine->facts.map;
  const struct checker *checker = machine->checker;
  uint64_t *tables = checker->tables;
  must_succeed(getrandom(&tables[CHECK_BUFFER_SALT], sizeof *tables, 0) == sizeof *tables);
  tables[CHECK_BUFFER_WITNESSES_AT] = checker->table_words;
  tables[CHECK_BUFFER_WITNESS_MASK] = checker->witnesses - 1;
  for (size_t i = 0; i < map->n_check_sites; i++) {
    const Hd__Suspect *suspect = map->suspects[map->check_sites[i]->suspect];
    bool allowed = suspect_is_allowed(machine, suspect);
    bool stops = !allowed && checker->checks->stop_on >> suspect->kind & 1;
    uint64_t *record = &tables[RECORD_AT(i)];
    record[RECORD_TRAITS] = (uint64_t)map->check_sites[i]->suspect << TRAIT_SUSPECT_SHIFT |
                            (allowed ? TRAIT_ALLOWED : 0) | (stops ? TRAIT_STOPS : 0) |
                            map->check_sites[i]->action;
    record[RECORD_LOW] = INT64_MAX;
    record[RECORD_HIGH] = (uint64_t)INT64_MIN;
    memset(&record[RECORD_EXAMPLE], 0xff, EXAMPLE_PIECES * sizeof *record);
  }
  for (size_t i = 0; i < map->n_racers; i++)
    tables[RACER_AT(map->n_check_sites, map->n_suspects, i)] = map->racers[i];
}

bool checker_allocate(struct machine *machine, uint64_t *budget) {
  const Hd__Resumable *map = machine->facts.map;
  struct checker *checker = machine->checker;
  checker->table_words = RACER_AT(map->n_check_sites, map->n_suspects, map->n_racers);
  checker->witnesses = count_witnesses(machine);
  uint64_t bytes = checker_bytes(checker);
  uint64_t limit = MIN(*budget, machine->largest_buffer);
  if (bytes > limit)
    return refuse(HD__STATUS__LIMIT,
                  "checking %s needs %" PRIu64 " bytes of shadow memory for %" PRIu64
                  " bytes of buffers, and the budget is %" PRIu64
                  "\nuse smaller buffers, leave `race` and `uninitialized` out of the checks, or "
                  "raise the daemon's resumable_memory",
                  map->kernel, bytes, checker->shadowed_bytes, limit);
  *budget -= bytes;
  for (size_t i = 0; i < map->n_objects; i++)
    machine->objects[2 * map->n_objects + i] =
        first_buffer_cell(checker) + checker->shadows[i].first_cell;
  checker->tables = xalloc(checker->table_words, sizeof *checker->tables);
  fill_tables(machine);

  cl_int error = CL_SUCCESS;
  if (spare.bytes >= bytes) {
    spare_take(&spare, &checker->check_buffer, &checker->check_buffer_bytes);
  } else {
    checker->check_buffer =
        clCreateBuffer(machine->cl->context, CL_MEM_READ_WRITE, bytes, NULL, &error);
    checker->check_buffer_bytes = bytes;
  }
  if (!error)
    error = clEnqueueWriteBuffer(machine->cl->queue, checker->check_buffer, CL_TRUE, 0,
                                 checker->table_words * sizeof(uint64_t), checker->tables, 0, NULL,
                                 NULL);
  return cl_succeeded(error, "make room for the shadow memory") && unset_cells_fill(machine);
}

void checker_free(struct machine *machine) {
  struct checker *checker = machine->checker;
  if (!checker)
    return;
  spare_leave(&spare, checker->check_buffer, checker->check_buffer_bytes);
  arena_free(&checker->unset_arena);
  free(checker->shadows);
  free(checker->tables);
  free(checker);
}

static uint64_t grain_of(const struct machine *machine, size_t object) {
  return machine->checker->shadows[object].grain;
}

static uint64_t first_local_cell(const struct machine *machine, size_t object) {
  bool local = machine->facts.map->objects[object]->space == HD__OBJECT__SPACE__LOCAL;
  return local ? machine->checker->shadows[object].first_cell : 0;
}

static uint64_t forbidden_actions(const struct machine *machine, size_t object) {
  const Hd__Resumable *map = machine->facts.map;
  const Hd__Checks *checks = machine->checker->checks;
  if (map->objects[object]->space != HD__OBJECT__SPACE__BUFFER)
    return map->objects[object]->space == HD__OBJECT__SPACE__CONSTANT ? ACTION_WRITE | ACTION_ATOMIC
                                                                      : 0;
  uint32_t argument = machine->argument_of[object];
  Hd__Checks__Mode mode =
      argument < checks->n_modes ? checks->modes[argument] : HD__CHECKS__MODE__READ_WRITE;
  if (mode == HD__CHECKS__MODE__READ_ONLY ||
      map->parameters[argument]->kind == HD__ARGUMENT__KIND__CONSTANT)
    return ACTION_WRITE | ACTION_ATOMIC;
  return mode == HD__CHECKS__MODE__WRITE_ONLY ? ACTION_READ | ACTION_ATOMIC : 0;
}

static uint64_t barrier_check_site(const struct machine *machine, size_t index) {
  const Hd__Point *point = machine->facts.map->points[index];
  return point->kind == HD__POINT__KIND__BARRIER ? point->check_site : 0;
}

/* As an expression, so that it costs nothing where the index is a constant. */
static void write_table(FILE *text, const struct machine *machine, const char *name, size_t count,
                        uint64_t (*value)(const struct machine *, size_t)) {
  fprintf(text, "#define %s(index) (0U", name);
  for (size_t i = 0; i < count; i++)
    if (value(machine, i))
      fprintf(text, " | ((index) == %zu ? %" PRIu64 "U : 0U)", i, value(machine, i));
  fputs(")\n", text);
}

void checker_write_constants(FILE *text, const struct machine *machine) {
  const Hd__Resumable *map = machine->facts.map;
  const struct checker *checker = machine->checker;
  const struct constant constants[] = {
      {"CHECK_SITES", map->n_check_sites},
      {"SUSPECTS", map->n_suspects},
      {"RACERS", map->n_racers},
      {"NOTES", machine->facts.notes},
      {"STOPS", checker->checks->stop_on != 0},
      {"RACES", checks_for(checker, KIND_BIT(RACE))},
      {"SAME_VALUES", checker->checks->same_value != 0},
      {"RACER_BITS", checker->racer_bits},
      {"THREAD_BITS", checker->thread_bits},
      {"ITEM_BITS", checker->item_bits},
      {"SERIAL_GROUPS", machine->serial_groups},
      {"LOCAL_RACER_SHIFT", checker->local_racer_shift},
      {"LOCAL_CELLS_AT", checker->local_cells_at},
      {"HAS_LOCAL_CELLS", checker->local_cells_at < machine->slots.locals.slot_bytes},
      {"FINDS_DIVERGENCE", checks_for(checker, KIND_BIT(BARRIER_DIVERGENCE))},
  };
  constants_write(text, constants, sizeof constants / sizeof *constants);
  write_table(text, machine, "GRAIN", map->n_objects, grain_of);
  write_table(text, machine, "FIRST_LOCAL_CELL", map->n_objects, first_local_cell);
  write_table(text, machine, "FORBIDDEN", map->n_objects, forbidden_actions);
  write_table(text, machine, "BARRIER_CHECK_SITE", map->n_points, barrier_check_site);
}
