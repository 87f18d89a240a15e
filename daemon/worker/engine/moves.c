/* Setting threads going. A thread stops at a point whose level is no higher than its own. A
 * statement at call depth d has level 2d, and the point after a call there 2d + 1, so a thread's
 * level is: continue 1;  finish 2d - 1;  next 2d;  step the highest. The target of an `until` has
 * level 1, and a breakpoint 0. */
#include "daemon/worker/instruments/check/checker.h"

#include <sys/param.h>

#define KEPT_BITS (WORD_STATE | ~0U << WORD_POINT_SHIFT)

static uint32_t level_at(const struct machine *machine, uint32_t point) {
  uint32_t depth = machine->facts.map->points[point]->depth;
  switch (machine->move.kind) {
  case HD__MOVE__KIND__STEP:
    return WORD_LEVEL_MAX;
  case HD__MOVE__KIND__NEXT:
    return 2 * depth;
  case HD__MOVE__KIND__FINISH:
    return 2 * depth - 1;
  default:
    return LEVEL_RUN;
  }
}

/* A fault that has been reported is WORD_ARRIVED. Moving the thread gives it up. */
static uint32_t rearmed(const struct machine *machine, uint32_t word, bool held) {
  switch (word & WORD_STATE) {
  case WORD_COMPLETED:
    return WORD_COMPLETED;
  case WORD_FAULTED:
    return word | (held ? WORD_ARRIVED : WORD_HELD);
  default:
    return held ? word | WORD_HELD
                : (word & KEPT_BITS) | level_at(machine, WORD_POINT(word)) << WORD_LEVEL_SHIFT;
  }
}

void move_place(struct machine *machine, uint32_t slot, uint32_t tally) {
  struct move *move = &machine->move;
  struct slot *item = &machine->slots.items[slot];
  if (!(tally & ~TALLY_ENDED)) {
    slot_retire(machine, slot);
    return;
  }
  item->tally = tally;
  if (item->moved != move->serial)
    must_succeed(bytes_append(&move->moved, &slot, sizeof slot));
  item->moved = move->serial;
  move->caught |= (tally & (TALLY(WORD_STOPPED) | TALLY(WORD_ARRIVED) | TALLY(WORD_FAULTED))) != 0;
  if (tally & TALLY(WORD_ACTIVE) || TALLY_PASSES_BARRIER(tally))
    must_succeed(bytes_append(&move->queue, &slot, sizeof slot));
}

static uint8_t *marks_of(const struct machine *machine, uint64_t group) {
  return machine->marks + group * machine->facts.group_size;
}

/* `chosen` is NULL for all. */
static void rearm_group(struct machine *machine, uint32_t slot, const bool *chosen) {
  uint64_t group = machine->slots.items[slot].group;
  const uint8_t *marks = marks_of(machine, group);
  uint32_t *words = machine_change_words(machine, slot);
  uint32_t tally = 0;
  for (uint32_t i = 0; i < machine->facts.group_size; i++) {
    bool held = (chosen && !chosen[i]) || (machine->any_frozen && marks[i] & MARK_FROZEN);
    words[i] = rearmed(machine, words[i], held);
    tally |= TALLY(words[i]);
    if (!held && words[i] != WORD_COMPLETED)
      machine->move.first_thread =
          MIN(machine->move.first_thread, group * machine->facts.group_size + i);
  }
  move_place(machine, slot, tally);
}

static void choose_group(void *context, uint64_t group, const bool *chosen) {
  struct machine *machine = context;
  uint32_t size = machine->facts.group_size;
  uint32_t slot;
  enum group_phase phase = machine_group(machine, group, &slot);
  if (phase == GROUP_ACTIVE)
    rearm_group(machine, slot, chosen);
  if (phase != GROUP_NOT_STARTED)
    return;
  ranges_add(&machine->move.startable, (struct range){group, group + 1});
  if (!memchr(chosen, false, size))
    return;
  ranges_add(&machine->move.unselected, (struct range){group, group + 1});
  for (uint32_t i = 0; i < size; i++)
    marks_of(machine, group)[i] |= chosen[i] ? 0 : MARK_UNSELECTED;
}

void move_clear(struct machine *machine) {
  struct move *move = &machine->move;
  for (size_t i = 0; i < move->unselected.count; i++) {
    struct range groups = move->unselected.items[i];
    for (uint8_t *mark = marks_of(machine, groups.start); mark < marks_of(machine, groups.end);)
      *mark++ &= (uint8_t)~MARK_UNSELECTED;
  }
  machine->levels_current &= !move->target_count;
  free(move->targets);
  ranges_clear(&move->startable);
  ranges_clear(&move->admitted);
  ranges_clear(&move->unselected);
  bytes_free(&move->queue);
  bytes_free(&move->moved);
  *move = (struct move){.serial = move->serial + 1, .first_thread = UINT64_MAX};
}

static void set_kind(struct machine *machine, Hd__Move__Kind kind) {
  move_clear(machine);
  machine->move.kind = kind;
  machine->move.fresh_level = level_at(machine, 0);
}

void move_begin(struct machine *machine, bool stop_at_entry) {
  set_kind(machine, stop_at_entry ? HD__MOVE__KIND__STEP : HD__MOVE__KIND__CONTINUE);
  machine->move.to_entry = stop_at_entry;
  ranges_add_all(&machine->move.startable, &machine->waiting);
}

static bool choose_threads(struct machine *machine, const Hd__Selection *selection) {
  struct problem problem = {0};
  struct move *move = &machine->move;
  if (!selection || (!*selection->where && !selection->n_ids)) {
    for (uint32_t slot = 0; slot < machine->slots.end; slot++)
      if (machine->slots.items[slot].tally)
        rearm_group(machine, slot, NULL);
    ranges_add_all(&move->startable, &machine->waiting);
    return true;
  }
  uint32_t active = machine->slots.used;
  if (queries_select(machine->queries, selection, choose_group, machine, &problem) != READY)
    return refuse_for(&problem);
  return bytes_length(&move->moved) || move->startable.count || machine->slots.used != active ||
         refuse(HD__STATUS__NOT_FOUND, "the selection has no thread that could move");
}

bool move_start(struct machine *machine, const Hd__Move *request, struct arena *arena,
                char **note) {
  uint32_t *targets = NULL;
  size_t count = 0;
  if (request->kind > HD__MOVE__KIND__UNTIL)
    return refuse(HD__STATUS__UNSUPPORTED, "the daemon does not know this way to move");
  if (request->kind == HD__MOVE__KIND__UNTIL &&
      !breakpoints_locate(machine, request->location, arena, &targets, &count, note))
    return false;
  set_kind(machine, request->kind);
  if (count) {
    machine->move.targets =
        memcpy(xalloc(count, sizeof *targets), targets, count * sizeof *targets);
    machine->move.target_count = count;
    machine->levels_current = false;
  }
  if (!choose_threads(machine, request->selection))
    return false;
  queries_forget(machine->queries);
  machine->stopped = false;
  return true;
}

static bool is_held(uint8_t mark) {
  return mark & (MARK_FROZEN | MARK_UNSELECTED);
}

/* A group of which only some threads may run needs their words written. */
static bool admit_marked(struct machine *machine, uint64_t group, uint64_t *room) {
  const uint8_t *marks = marks_of(machine, group);
  uint32_t size = machine->facts.group_size;
  uint32_t held = 0;
  for (uint32_t i = 0; i < size; i++)
    held += is_held(marks[i]);
  *room -= held < size;
  if (!held)
    ranges_add(&machine->move.admitted, (struct range){group, group + 1});
  if (!held || held == size)
    return true;
  uint32_t slot = (uint32_t)machine->slots.free.items[0].start;
  if (!slots_reserve(machine, slot + UINT64_C(1)))
    return false;
  if (machine->checker)
    shadows_clear_group(machine, slot);
  uint32_t *words = machine_change_words(machine, slot);
  for (uint32_t i = 0; i < size; i++)
    words[i] = rearmed(machine, WORD_ACTIVE, is_held(marks[i]));
  ranges_remove(&machine->waiting, (struct range){group, group + 1});
  slot_occupy(machine, slot, group, TALLY(WORD_ACTIVE));
  move_place(machine, slot, TALLY(WORD_ACTIVE));
  return true;
}

bool move_admit(struct machine *machine) {
  struct move *move = &machine->move;
  uint64_t room = machine->slots.window - machine->slots.used;
  bool marked = machine->any_frozen || move->unselected.count;
  while (room && move->startable.count) {
    struct range next = move->startable.items[0];
    next.end = next.start + MIN(range_size(next), marked ? 1 : room);
    ranges_remove(&move->startable, next);
    if (marked && !admit_marked(machine, next.start, &room))
      return false;
    if (!marked) {
      ranges_add(&move->admitted, next);
      room -= range_size(next);
    }
  }
  return true;
}
