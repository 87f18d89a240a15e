/* Carries a move out, a launch at a time: groups that can go on and groups that are to start take
 * turns, since either may be waiting for the other. */
#include "daemon/worker/engine/engine.h"
#include "proto/base/clock.h"

#include <sys/param.h>

#define ADVANCE_NS (40 * MILLISECOND)
/* Once a thread has stopped, the others may be waiting for it in a loop. */
#define PATIENCE_NS (2 * SECOND)

/* Below this, a job with breakpoints is not worth two builds. */
enum { THREADS_WORTH_A_QUICK_BUILD = 1 << 16 };

static uint64_t threads_in(const struct machine *machine, uint64_t groups) {
  return groups * machine->facts.group_size;
}

static enum build_kind build_for_fresh_groups(const struct machine *machine) {
  bool worth_it = threads_in(machine, machine->facts.groups) >= THREADS_WORTH_A_QUICK_BUILD ||
                  (!machine->breakpoints && !machine->kernels[FULL_BUILD]);
  return machine->move.kind == HD__MOVE__KIND__CONTINUE && worth_it ? QUICK_BUILD : FULL_BUILD;
}

bool advance_prepare(struct machine *machine) {
  cl_kernel kernel;
  bool resumes = bytes_length(&machine->move.queue);
  return builds_get(machine, resumes ? FULL_BUILD : build_for_fresh_groups(machine), &kernel);
}

/* Groups that a launch has no time for cost a report each, so the next is cut to size. */
static void adapt(struct machine *machine, const struct batch *batch,
                  const struct unfinished *unfinished, uint32_t count) {
  uint32_t ran = batch->count;
  for (uint32_t i = 0; i < count; i++)
    ran -= (unfinished[i].place & REPORT_UNTOUCHED) != 0;
  uint64_t next = 2 * (uint64_t)(ran < batch->count ? ran : machine->next_in_launch);
  machine->next_in_launch = (uint32_t)MIN(MAX(next, 1), machine->most_in_launch);
}

static bool resume_groups(struct machine *machine) {
  struct bytes *queue = &machine->move.queue;
  uint32_t count = (uint32_t)MIN(bytes_length(queue) / sizeof(uint32_t), machine->next_in_launch);
  AUTO_FREE uint64_t *work = xalloc(count, 2 * sizeof *work);
  for (size_t i = 0; i < count; i++) {
    work[2 * i] = ((const uint32_t *)bytes_front(queue))[i];
    work[2 * i + 1] = machine->slots.items[work[2 * i]].group;
  }
  bytes_consume(queue, count * sizeof(uint32_t));
  struct batch batch = {.build = FULL_BUILD, .count = count, .work = work};
  const struct unfinished *unfinished;
  uint32_t left;
  if (!launch_batch(machine, &batch, &unfinished, &left))
    return false;
  adapt(machine, &batch, unfinished, left);
  /* Those that the launch had no time for go first in the next. */
  for (uint32_t i = 0; i < left; i++) {
    uint32_t slot = (uint32_t)work[(size_t)2 * (unfinished[i].place & ~REPORT_UNTOUCHED)];
    if (unfinished[i].place & REPORT_UNTOUCHED)
      move_place(machine, slot, machine->slots.items[slot].tally);
  }
  for (uint32_t place = 0, i = 0; place < count; place++) {
    bool listed = i < left && (unfinished[i].place & ~REPORT_UNTOUCHED) == place;
    if (!listed || unfinished[i].place == place)
      move_place(machine, (uint32_t)work[(size_t)2 * place], listed ? unfinished[i].tally : 0);
    i += listed;
  }
  return true;
}

/* Side by side if that can be, which needs no list; `*work` is to be freed. Gives their end. */
static uint64_t find_slots(const struct machine *machine, struct batch *batch, uint64_t **work) {
  const struct ranges *free_slots = &machine->slots.free;
  batch->first_slot = (uint32_t)free_slots->items[0].start;
  if (range_size(free_slots->items[0]) >= batch->count)
    return (uint64_t)batch->first_slot + batch->count;
  uint64_t *next = *work = xalloc(batch->count, 2 * sizeof **work);
  uint64_t group = batch->first_group;
  batch->work = next;
  for (const struct range *run = free_slots->items;; run++) {
    for (uint64_t slot = run->start; slot < run->end; slot++) {
      *next++ = slot;
      *next++ = group++;
      if (group == batch->first_group + batch->count)
        return slot + 1;
    }
  }
}

/* A group that finishes within its first launch never holds its slot. */
static bool start_groups(struct machine *machine) {
  struct move *move = &machine->move;
  struct range groups = move->admitted.items[0];
  uint64_t most = move->winding_down ? MIN(move->last_starts, machine->most_in_launch)
                                     : machine->next_in_launch;
  groups.end = groups.start + MIN(range_size(groups), most);
  struct batch batch = {.build = build_for_fresh_groups(machine),
                        .count = (uint32_t)range_size(groups),
                        .first_group = groups.start,
                        .fresh = true,
                        .brief = move->winding_down};
  AUTO_FREE uint64_t *work = NULL;
  const struct unfinished *unfinished;
  uint32_t left;
  if (!slots_reserve(machine, find_slots(machine, &batch, &work)) ||
      !launch_batch(machine, &batch, &unfinished, &left))
    return false;
  adapt(machine, &batch, unfinished, left);
  move->last_starts -= move->winding_down ? batch.count : 0;
  ranges_remove(&move->admitted, groups);
  ranges_remove(&machine->waiting, groups);
  for (uint32_t i = 0; i < left; i++) {
    uint32_t place = unfinished[i].place & ~REPORT_UNTOUCHED;
    uint32_t slot = work ? (uint32_t)work[(size_t)2 * place] : batch.first_slot + place;
    uint64_t group = groups.start + place;
    if (unfinished[i].place & REPORT_UNTOUCHED) {
      ranges_add(&move->admitted, (struct range){group, group + 1});
      ranges_add(&machine->waiting, (struct range){group, group + 1});
    } else {
      slot_occupy(machine, slot, group, unfinished[i].tally);
      move_place(machine, slot, unfinished[i].tally);
    }
  }
  return true;
}

/* A step starts groups only if those that it has moved are all gone. */
static bool may_admit(const struct machine *machine) {
  const struct move *move = &machine->move;
  if (move->admitted.count || move->caught || !move->startable.count)
    return false;
  const uint32_t *moved = (const uint32_t *)bytes_front(&move->moved);
  for (size_t i = 0; move_is_step(move) && i < bytes_length(&move->moved) / sizeof *moved; i++)
    if (machine->slots.items[moved[i]].tally)
      return false;
  return true;
}

/* Groups that have not started get a moment, so that they show where the kernel spends its time. */
static void wind_down(struct machine *machine) {
  if (!machine->move.winding_down)
    machine->move.last_starts = MOST_THREADS(machine) / machine->facts.group_size;
  machine->move.winding_down = true;
}

static uint64_t groups_under_way(const struct machine *machine) {
  return ranges_size(&machine->move.admitted) +
         bytes_length(&machine->move.queue) / sizeof(uint32_t);
}

static bool take_turns(struct machine *machine) {
  struct move *move = &machine->move;
  if (bytes_length(&move->queue) && !move->winding_down && !resume_groups(machine))
    return false;
  if (may_admit(machine) && !move_admit(machine))
    return false;
  return !move->admitted.count || start_groups(machine);
}

static bool is_over(const struct machine *machine) {
  const struct move *move = &machine->move;
  if (move->winding_down)
    return !move->admitted.count || !move->last_starts;
  return !groups_under_way(machine) &&
         (!may_admit(machine) || machine->slots.used == machine->slots.window);
}

bool advance(struct machine *machine, bool halt, bool *over) {
  struct move *move = &machine->move;
  uint64_t spent_ns = 0;
  /* A job that is paused before it has run at all still gets its threads started. */
  if (halt && !machine->slots.used && may_admit(machine) && !move_admit(machine))
    return false;
  if (halt && !move->to_entry)
    wind_down(machine);
  while (!is_over(machine) && spent_ns < ADVANCE_NS) {
    uint64_t started = clock_now() - machine->building_ns;
    uint64_t under_way = groups_under_way(machine);
    if (!take_turns(machine))
      return false;
    uint64_t took_ns = clock_now() - machine->building_ns - started;
    spent_ns += took_ns;
    move->idle_ns =
        move->caught && groups_under_way(machine) >= under_way ? move->idle_ns + took_ns : 0;
    if (move->idle_ns > PATIENCE_NS)
      wind_down(machine);
  }
  *over = is_over(machine);
  return true;
}
