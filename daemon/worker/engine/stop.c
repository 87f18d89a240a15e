/* Says why a job has stopped, and picks a thread to show. Only the groups that the move touched are
 * looked at, so a step costs nothing for the others. */
#include "daemon/worker/engine/engine.h"

#include <inttypes.h>
#include <sys/param.h>

#define TALLY_HELD 0x33330000U
#define TALLY_UNDER_WAY (TALLY(WORD_ACTIVE) | TALLY(WORD_BLOCKED))

struct census {
  uint64_t threads;
  uint64_t first;
  bool has_shown_thread;
};

static void count_in_slot(struct machine *machine, uint32_t slot, uint32_t wanted,
                          struct census *census) {
  uint32_t size = machine->facts.group_size;
  uint64_t first = machine->slots.items[slot].group * size;
  if (!(machine->slots.items[slot].tally & wanted))
    return;
  const uint32_t *words = machine_words(machine, slot);
  for (uint32_t i = 0; i < size; i++)
    census->threads += wanted >> (words[i] & 31) & 1;
  for (uint32_t i = 0; i < size && first + i < census->first; i++)
    if (TALLY(words[i]) & wanted)
      census->first = first + i;
  uint64_t shown = machine->shown_thread - first;
  census->has_shown_thread |= shown < size && TALLY(words[shown]) & wanted;
}

static struct census count_threads(struct machine *machine, uint32_t wanted) {
  struct census census = {.first = UINT64_MAX};
  const uint32_t *moved = (const uint32_t *)bytes_front(&machine->move.moved);
  for (size_t i = 0; i < bytes_length(&machine->move.moved) / sizeof *moved; i++)
    count_in_slot(machine, moved[i], wanted, &census);
  return census;
}

/* The first thread that the move selected, else one that has not completed. */
static uint64_t any_thread(const struct machine *machine) {
  uint64_t group = machine->waiting.count ? machine->waiting.items[0].start : UINT64_MAX;
  if (machine->move.first_thread != UINT64_MAX)
    return machine->move.first_thread;
  for (uint32_t slot = 0; slot < machine->slots.end; slot++)
    if (machine->slots.items[slot].tally)
      group = MIN(group, machine->slots.items[slot].group);
  return group * machine->facts.group_size;
}

static Hd__Stop__Reason find_reason(struct machine *machine, Hd__Stop__Reason halt,
                                    struct census *census) {
  const struct move *move = &machine->move;
  Hd__Stop__Reason arrival = move->to_entry ? HD__STOP__REASON__ENTRY : HD__STOP__REASON__STEP;
  const struct {
    Hd__Stop__Reason reason;
    uint32_t threads;
  } reasons[] = {
      {HD__STOP__REASON__FAULT, TALLY(WORD_FAULTED)},
      {HD__STOP__REASON__BREAKPOINT, TALLY(WORD_STOPPED)},
      {halt, move->winding_down && halt ? TALLY_UNDER_WAY | TALLY(WORD_ARRIVED) : 0},
      {arrival, TALLY(WORD_ARRIVED)},
      {arrival, move_is_step(move) ? TALLY_UNDER_WAY : 0},
      {HD__STOP__REASON__HELD, TALLY_HELD},
  };
  for (size_t i = 0; i < sizeof reasons / sizeof *reasons; i++) {
    *census = count_threads(machine, reasons[i].threads);
    if (census->threads)
      return reasons[i].reason;
  }
  census->first = any_thread(machine);
  return halt && move->winding_down ? halt : move_is_step(move) ? arrival : HD__STOP__REASON__HELD;
}

static char *explain_hold(const struct machine *machine, struct arena *arena) {
  bool crowded = machine->move.startable.count && machine->slots.used == machine->slots.window;
  return must(arena_format(
      arena, "only frozen or unselected threads, and those that wait for them, are left%s",
      crowded ? " in the active groups, which leave no room for more" : ""));
}

static char *word_message(const struct machine *machine, const Hd__Stop *stop, const char *fault,
                          struct arena *arena) {
  AUTO_FREE char *who =
      xformat("%" PRIu64 " thread%s", stop->threads, stop->threads == 1 ? "" : "s");
  switch (stop->reason) {
  case HD__STOP__REASON__FAULT:
    return must(arena_format(arena, "%s faulted; thread %" PRIu64 " %s", who, stop->thread, fault));
  case HD__STOP__REASON__BREAKPOINT:
    return must(arena_format(arena, "%s reached a breakpoint", who));
  case HD__STOP__REASON__PAUSE:
    return must(arena_format(arena, "paused with %s under way", who));
  case HD__STOP__REASON__TIMEOUT:
    return must(arena_format(arena, "timed out with %s under way", who));
  case HD__STOP__REASON__ENTRY:
    return must(arena_format(arena, "%s at the first statement", who));
  case HD__STOP__REASON__STEP:
    return stop->threads ? must(arena_format(arena, "%s moved", who))
                         : "the threads that moved have completed";
  default:
    return explain_hold(machine, arena);
  }
}

Hd__Stop *stop_explain(struct machine *machine, Hd__Stop__Reason halt, struct arena *arena) {
  const Hd__Resumable *map = machine->facts.map;
  Hd__Stop *stop = must(arena_alloc(arena, sizeof *stop));
  struct census census;
  hd__stop__init(stop);
  stop->reason = find_reason(machine, halt, &census);
  stop->threads = census.threads;
  if (!census.has_shown_thread || stop->reason != HD__STOP__REASON__STEP)
    machine->shown_thread = census.first;
  stop->thread = machine->shown_thread;
  machine->stopped = true;

  uint32_t slot = 0;
  uint32_t item = (uint32_t)(stop->thread % machine->facts.group_size);
  bool active =
      machine_group(machine, stop->thread / machine->facts.group_size, &slot) == GROUP_ACTIVE;
  uint32_t at = active ? WORD_POINT(machine_words(machine, slot)[item]) : 0;
  if (at) {
    stop->file = map->files[map->points[at]->file];
    stop->line = map->points[at]->line;
    stop->function = map->scopes[function_scope(map, map->points[at]->scope)]->function;
  }
  bool faulted = stop->reason == HD__STOP__REASON__FAULT;
  const char *fault =
      faulted ? machine->debuggee.describe_fault(&machine->debuggee, stop->thread, arena) : NULL;
  stop->message = word_message(machine, stop, fault, arena);
  uint64_t stopped = faulted ? count_threads(machine, TALLY(WORD_STOPPED)).threads : 0;
  if (stopped)
    stop->message =
        must(arena_format(arena, "%s; %" PRIu64 " reached a breakpoint", stop->message, stopped));
  if (faulted && !machine->first_fault)
    machine->first_fault = must(arena_format(&machine->arena, "at %s:%u, thread %" PRIu64 " %s",
                                             stop->file, stop->line, stop->thread, fault));
  return stop;
}
