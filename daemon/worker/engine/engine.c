#include "daemon/worker/engine/engine.h"

#include "daemon/worker/engine/inspection.h"
#include "daemon/worker/engine/pages.h"
#include "daemon/worker/engine/warp_width.h"
#include "proto/base/alloc.h"

#include <stdlib.h>

static bool read_facts(struct engine *engine, const Hd__Begin *begin) {
  const Hd__Run *run = begin->run;
  const Hd__Resumable *map = arena_unpack(&engine->arena, &hd__resumable__descriptor,
                                          begin->resumable.data, begin->resumable.len);
  if (!map || !map->n_points || !map->n_functions || 3 * map->n_parameters != run->n_arguments)
    return fail_with(HD__STATUS__BUILD_FAILED, "the resumable build does not suit the launch");
  struct grid grid = {run->dimensions, {1, 1, 1}, {1, 1, 1}, {0, 0, 0}};
  for (uint32_t axis = 0; axis < run->dimensions; axis++) {
    grid.offset[axis] = run->boxes[axis];
    grid.global[axis] = run->boxes[run->dimensions + axis];
    grid.local[axis] = run->local[axis];
  }
  engine->facts = (struct launch_facts){.map = map,
                                        .grid = grid,
                                        .groups = grid_groups(&grid),
                                        .group_size = (uint32_t)grid_group_size(&grid),
                                        .vector_width = begin->vector_width,
                                        .device = begin->device};
  return warp_width_settle(&engine->facts, engine->device, begin->resume->vector_width);
}

static void list_instruments(struct engine *engine, const struct instrument *const *instruments) {
  size_t count = 0;
  while (instruments[count])
    count++;
  engine->instruments = must(arena_array(&engine->arena, count + 1, sizeof *engine->instruments));
  for (size_t i = 0; i < count; i++)
    engine->instruments[i].hooks = instruments[i];
}

/* The arguments and then the instruments add to the layout, which is settled afterwards. */
static bool lay_out(struct engine *engine, const Hd__Begin *begin) {
  layout_init(&engine->layout, engine->facts.map);
  if (!arguments_bind(&engine->arguments, begin, &engine->facts, &engine->layout, &engine->views,
                      &engine->arena))
    return false;
  engine->layout.instrument_locals_at = engine->layout.local_bytes;
  for (struct instrument_use *use = engine->instruments; use->hooks; use++)
    if (!use->hooks->create(engine, begin, &use->self))
      return false;
  layout_settle(&engine->layout, &engine->facts, engine->device, begin->in_place);
  return true;
}

/* The instruments take what they need from the budget, and the slots get the rest. */
static bool allocate(struct engine *engine, const Hd__Begin *begin) {
  uint64_t budget = begin->memory_budget;
  FOR_EACH_HOOK(use, engine, allocate) {
    if (!use->hooks->allocate(use->self, &budget))
      return false;
  }
  engine->instrument_bytes = begin->memory_budget - budget;
  if (!slots_create(&engine->slots, &engine->facts, &engine->layout, &engine->views, budget,
                    begin->resume->active_groups))
    return false;
  device_error error = arguments_upload(&engine->arguments, &engine->views);
  if (!error)
    error = launcher_create(engine);
  return device_succeeded(error, "make room for the job's state");
}

static bool set_up(struct engine *engine, const Hd__Begin *begin) {
  const struct launch_facts *facts = &engine->facts;
  if (!read_facts(engine, begin) || !lay_out(engine, begin) || !allocate(engine, begin))
    return false;
  run_state_init(&engine->state, facts->groups, facts->group_size, engine->slots.window);
  for (size_t i = 0; i + 1 < begin->n_groups; i += 2)
    ranges_add(&engine->state.waiting, (struct range){begin->groups[i], begin->groups[i + 1]});
  engine->groups_to_run = ranges_size(&engine->state.waiting);
  engine->marks = pages_reserve(facts->groups * facts->group_size);
  engine->builds.options = must(arena_format(&engine->arena, "%s -w", begin->options));
  engine->queries = queries_create(&engine->debuggee);
  return true;
}

bool engine_create(const struct device *device, const struct instrument *const *instruments,
                   const Hd__Begin *begin, struct engine **made) {
  struct engine *engine = xalloc(1, sizeof *engine);
  engine->device = device;
  engine->debuggee = inspection_debuggee(engine);
  host_views_init(&engine->views, device);
  list_instruments(engine, instruments);
  if (!set_up(engine, begin)) {
    engine_free(engine);
    return false;
  }
  *made = engine;
  return true;
}

/* Any part may still be all zeros. */
void engine_free(struct engine *engine) {
  if (engine->queries)
    queries_free(engine->queries);
  breakpoints_free(&engine->breakpoints);
  for (enum build_kind kind = 0; kind < BUILD_KINDS; kind++)
    builds_forget(&engine->builds, kind);
  slots_free(&engine->slots);
  FOR_EACH_HOOK(use, engine, destroy) {
    use->hooks->destroy(use->self);
  }
  arguments_free(&engine->arguments);
  launcher_free(&engine->launcher);
  run_state_free(&engine->state);
  pages_release(engine->marks, engine->facts.groups * engine->facts.group_size);
  arena_free(&engine->arena);
  free(engine);
}
