#include "daemon/worker/engine/advance.h"

#include "daemon/worker/engine/moves.h"
#include "proto/base/alloc.h"
#include "proto/base/clock.h"

#include <sys/param.h>

/* About as long as one of the scheduler's batches. */
#define ADVANCE_NS (40 * MILLISECOND)
/* How long the other groups get to come to rest once a thread has stopped. They may never do so, if
 * they are waiting for it in a loop. */
#define PATIENCE_NS (2 * SECOND)

/* With fewer threads than this, a job with breakpoints is not worth two builds. */
enum { THREADS_WORTH_A_QUICK_BUILD = 1 << 16 };

/* Simulated warps resume at every turn, which the quick build cannot. */
static enum build_kind build_for_fresh_groups(const struct engine *engine) {
  if (engine->facts.map->warps == HD__WARPS__SIMULATED_WARPS)
    return FULL_BUILD;
  bool worth_it = engine->facts.groups * engine->facts.group_size >= THREADS_WORTH_A_QUICK_BUILD ||
                  (!engine->breakpoints.list && !engine->builds.kernels[FULL_BUILD]);
  return engine->state.move.kind == HD__MOVE__KIND__CONTINUE && worth_it ? QUICK_BUILD : FULL_BUILD;
}

bool advance_prepare(struct engine *engine) {
  device_kernel kernel;
  bool resumes = bytes_length(&engine->state.move.queue);
  return builds_get(engine, resumes ? FULL_BUILD : build_for_fresh_groups(engine), &kernel);
}

/* Each group that a launch has no time for costs an entry in the report. So the next launch gets
 * twice as many groups as this one has run, or as it was allowed if it has run them all. */
static bool run_and_adapt(struct engine *engine, const struct launch *launch,
                          const struct unfinished **unfinished, uint32_t *count) {
  device_kernel kernel;
  if (!builds_get(engine, launch->build, &kernel) ||
      !launch_run(engine, kernel, launch, unfinished, count))
    return false;
  uint32_t ran = launch->count;
  for (uint32_t i = 0; i < *count; i++)
    ran -= ((*unfinished)[i].place & REPORT_UNTOUCHED) != 0;
  uint64_t next = 2 * (uint64_t)(ran < launch->count ? ran : engine->launcher.next_groups);
  engine->launcher.next_groups = (uint32_t)MIN(MAX(next, 1), engine->layout.max_launch_groups);
  return true;
}

static bool resume_groups(struct engine *engine) {
  struct bytes *queue = &engine->state.move.queue;
  uint32_t count =
      (uint32_t)MIN(bytes_length(queue) / sizeof(uint32_t), engine->launcher.next_groups);
  AUTO_FREE uint64_t *work = xalloc(count, 2 * sizeof *work);
  for (size_t i = 0; i < count; i++) {
    work[2 * i] = ((const uint32_t *)bytes_front(queue))[i];
    work[2 * i + 1] = engine->state.slots[work[2 * i]].group;
  }
  bytes_consume(queue, count * sizeof(uint32_t));
  struct launch launch = {.build = FULL_BUILD, .count = count, .work = work};
  const struct unfinished *unfinished;
  uint32_t left;
  if (!run_and_adapt(engine, &launch, &unfinished, &left))
    return false;
  /* Those that the launch had no time for go first in the next. */
  for (uint32_t i = 0; i < left; i++) {
    uint32_t slot = (uint32_t)work[(size_t)2 * (unfinished[i].place & ~REPORT_UNTOUCHED)];
    if (unfinished[i].place & REPORT_UNTOUCHED)
      run_state_update(&engine->state, slot, engine->state.slots[slot].states);
  }
  for (uint32_t place = 0, i = 0; place < count; place++) {
    bool listed = i < left && (unfinished[i].place & ~REPORT_UNTOUCHED) == place;
    if (!listed || unfinished[i].place == place)
      run_state_update(&engine->state, (uint32_t)work[(size_t)2 * place],
                       listed ? unfinished[i].states : 0);
    i += listed;
  }
  return true;
}

/* Picks free slots for the launch's groups, and gives the end of those slots. If they are not
 * adjacent, the launch needs a list of them, and the caller frees `*work`. */
static uint64_t find_slots(const struct engine *engine, struct launch *launch, uint64_t **work) {
  const struct ranges *free_slots = &engine->state.free_slots;
  launch->first_slot = (uint32_t)free_slots->items[0].start;
  if (range_size(free_slots->items[0]) >= launch->count)
    return (uint64_t)launch->first_slot + launch->count;
  uint64_t *next = *work = xalloc(launch->count, 2 * sizeof **work);
  uint64_t group = launch->first_group;
  launch->work = next;
  for (const struct range *run = free_slots->items;; run++) {
    for (uint64_t slot = run->start; slot < run->end; slot++) {
      *next++ = slot;
      *next++ = group++;
      if (group == launch->first_group + launch->count)
        return slot + 1;
    }
  }
}

/* A group that finishes within its first launch never holds its slot. */
static bool start_groups(struct engine *engine) {
  struct move *move = &engine->state.move;
  struct range groups = move->admitted.items[0];
  uint64_t most = move->winding_down ? MIN(move->last_starts, engine->layout.max_launch_groups)
                                     : engine->launcher.next_groups;
  groups.end = groups.start + MIN(range_size(groups), most);
  struct launch launch = {.build = build_for_fresh_groups(engine),
                          .count = (uint32_t)range_size(groups),
                          .first_group = groups.start,
                          .fresh = true,
                          .brief = move->winding_down};
  AUTO_FREE uint64_t *work = NULL;
  const struct unfinished *unfinished;
  uint32_t left;
  if (!slots_reserve(&engine->slots, find_slots(engine, &launch, &work), engine->state.slots_end) ||
      !run_and_adapt(engine, &launch, &unfinished, &left))
    return false;
  move->last_starts -= move->winding_down ? launch.count : 0;
  ranges_remove(&move->admitted, groups);
  ranges_remove(&engine->state.waiting, groups);
  for (uint32_t i = 0; i < left; i++) {
    uint32_t place = unfinished[i].place & ~REPORT_UNTOUCHED;
    uint32_t slot = work ? (uint32_t)work[(size_t)2 * place] : launch.first_slot + place;
    uint64_t group = groups.start + place;
    if (unfinished[i].place & REPORT_UNTOUCHED) {
      ranges_add(&move->admitted, (struct range){group, group + 1});
      ranges_add(&engine->state.waiting, (struct range){group, group + 1});
    } else {
      run_state_occupy(&engine->state, slot, group, unfinished[i].states);
    }
  }
  return true;
}

/* A step starts new groups only once all those that it has moved have completed. */
static bool may_admit(const struct engine *engine) {
  const struct move *move = &engine->state.move;
  if (move->admitted.count || move->caught || !move->startable.count)
    return false;
  const uint32_t *moved = (const uint32_t *)bytes_front(&move->moved);
  for (size_t i = 0; move_is_step(move) && i < bytes_length(&move->moved) / sizeof *moved; i++)
    if (engine->state.slots[moved[i]].states)
      return false;
  return true;
}

/* Groups that have not started get a moment, so that they show where the kernel spends its time. */
static void wind_down(struct engine *engine) {
  if (!engine->state.move.winding_down)
    engine->state.move.last_starts = engine->layout.max_launch_threads / engine->facts.group_size;
  engine->state.move.winding_down = true;
}

static uint64_t groups_under_way(const struct engine *engine) {
  return ranges_size(&engine->state.move.admitted) +
         bytes_length(&engine->state.move.queue) / sizeof(uint32_t);
}

static bool resume_and_start(struct engine *engine) {
  struct move *move = &engine->state.move;
  if (bytes_length(&move->queue) && !move->winding_down && !resume_groups(engine))
    return false;
  if (may_admit(engine) && !move_admit(engine))
    return false;
  return !move->admitted.count || start_groups(engine);
}

static bool is_over(const struct engine *engine) {
  const struct move *move = &engine->state.move;
  if (move->winding_down)
    return !move->admitted.count || !move->last_starts;
  return !groups_under_way(engine) &&
         (!may_admit(engine) || engine->state.active_groups == engine->state.window);
}

bool advance(struct engine *engine, bool halt, bool *over) {
  struct move *move = &engine->state.move;
  uint64_t spent_ns = 0;
  /* A job that is paused before it has run at all still gets its threads started. */
  if (halt && !engine->state.active_groups && may_admit(engine) && !move_admit(engine))
    return false;
  if (halt && !move->to_entry)
    wind_down(engine);
  while (!is_over(engine) && spent_ns < ADVANCE_NS) {
    uint64_t started = clock_now() - engine->builds.building_ns;
    uint64_t under_way = groups_under_way(engine);
    if (!resume_and_start(engine))
      return false;
    uint64_t took_ns = clock_now() - engine->builds.building_ns - started;
    spent_ns += took_ns;
    move->idle_ns =
        move->caught && groups_under_way(engine) >= under_way ? move->idle_ns + took_ns : 0;
    if (move->idle_ns > PATIENCE_NS)
      wind_down(engine);
  }
  *over = is_over(engine);
  return true;
}
