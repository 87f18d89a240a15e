#include "daemon/worker/engine/stop.h"

#include "daemon/worker/engine/moves.h"
#include "proto/base/alloc.h"
#include "proto/base/array.h"

#include <inttypes.h>
#include <sys/param.h>

/* The threads with WORD_HELD that are active or blocked. */
#define STATES_HELD 0x33330000U
#define STATES_UNDER_WAY (STATE_BIT(WORD_ACTIVE) | STATE_BIT(WORD_BLOCKED))

/* The threads that are in some set of states. */
struct matches {
  uint64_t threads;
  uint64_t first;
  bool has_shown_thread;
};

static void count_in_slot(struct engine *engine, uint32_t slot, uint32_t wanted,
                          struct matches *found) {
  uint32_t size = engine->facts.group_size;
  uint64_t first = engine->state.slots[slot].group * size;
  if (!(engine->state.slots[slot].states & wanted))
    return;
  const uint32_t *words = slots_words(&engine->slots, slot);
  for (uint32_t i = 0; i < size; i++)
    found->threads += wanted >> (words[i] & 31) & 1;
  for (uint32_t i = 0; i < size && first + i < found->first; i++)
    if (STATE_BIT(words[i]) & wanted)
      found->first = first + i;
  uint64_t shown = engine->state.shown_thread - first;
  found->has_shown_thread |= shown < size && STATE_BIT(words[shown]) & wanted;
}

static struct matches count_threads(struct engine *engine, uint32_t wanted) {
  struct matches found = {.first = UINT64_MAX};
  const uint32_t *moved = (const uint32_t *)bytes_front(&engine->state.move.moved);
  for (size_t i = 0; i < bytes_length(&engine->state.move.moved) / sizeof *moved; i++)
    count_in_slot(engine, moved[i], wanted, &found);
  return found;
}

/* The first thread that the move selected, else one that has not completed. */
static uint64_t any_thread(const struct engine *engine) {
  uint64_t group = engine->state.waiting.count ? engine->state.waiting.items[0].start : UINT64_MAX;
  if (engine->state.move.first_thread != UINT64_MAX)
    return engine->state.move.first_thread;
  for (uint32_t slot = 0; slot < engine->state.slots_end; slot++)
    if (engine->state.slots[slot].states)
      group = MIN(group, engine->state.slots[slot].group);
  return group * engine->facts.group_size;
}

static Hd__Stop__Reason find_reason(struct engine *engine, Hd__Stop__Reason halt,
                                    struct matches *found) {
  const struct move *move = &engine->state.move;
  Hd__Stop__Reason arrival = move->to_entry ? HD__STOP__REASON__ENTRY : HD__STOP__REASON__STEP;
  const struct {
    Hd__Stop__Reason reason;
    uint32_t threads;
  } reasons[] = {
      {HD__STOP__REASON__FAULT, STATE_BIT(WORD_FAULTED)},
      {HD__STOP__REASON__BREAKPOINT, STATE_BIT(WORD_STOPPED)},
      {halt, move->winding_down && halt ? STATES_UNDER_WAY | STATE_BIT(WORD_ARRIVED) : 0},
      {arrival, STATE_BIT(WORD_ARRIVED)},
      {arrival, move_is_step(move) ? STATES_UNDER_WAY : 0},
      {HD__STOP__REASON__HELD, STATES_HELD},
  };
  for (size_t i = 0; i < COUNT(reasons); i++) {
    *found = count_threads(engine, reasons[i].threads);
    if (found->threads)
      return reasons[i].reason;
  }
  found->first = any_thread(engine);
  return halt && move->winding_down ? halt : move_is_step(move) ? arrival : HD__STOP__REASON__HELD;
}

static char *explain_hold(const struct engine *engine, struct arena *arena) {
  bool crowded =
      engine->state.move.startable.count && engine->state.active_groups == engine->state.window;
  return must(arena_format(
      arena, "only frozen or unselected threads, and those that wait for them, are left%s",
      crowded ? " in the active groups, which leave no room for more" : ""));
}

static char *stop_message(const struct engine *engine, const Hd__Stop *stop, const char *fault,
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
    return explain_hold(engine, arena);
  }
}

Hd__Stop *stop_explain(struct engine *engine, Hd__Stop__Reason halt, struct arena *arena) {
  const Hd__Resumable *map = engine->facts.map;
  Hd__Stop *stop = must(arena_alloc(arena, sizeof *stop));
  struct matches found;
  hd__stop__init(stop);
  stop->reason = find_reason(engine, halt, &found);
  stop->threads = found.threads;
  if (!found.has_shown_thread || stop->reason != HD__STOP__REASON__STEP)
    engine->state.shown_thread = found.first;
  stop->thread = engine->state.shown_thread;
  engine->state.stopped = true;

  uint32_t slot = 0;
  uint32_t item = (uint32_t)(stop->thread % engine->facts.group_size);
  bool active = run_state_phase(&engine->state, stop->thread / engine->facts.group_size, &slot) ==
                GROUP_ACTIVE;
  uint32_t at = active ? WORD_POINT(slots_words(&engine->slots, slot)[item]) : 0;
  if (at) {
    stop->file = map->files[map->points[at]->file];
    stop->line = map->points[at]->line;
    stop->function = map->scopes[function_scope(map, map->points[at]->scope)]->function;
  }
  bool faulted = stop->reason == HD__STOP__REASON__FAULT;
  const char *fault =
      faulted ? engine->debuggee.describe_fault(&engine->debuggee, stop->thread, arena) : NULL;
  stop->message = stop_message(engine, stop, fault, arena);
  uint64_t stopped = faulted ? count_threads(engine, STATE_BIT(WORD_STOPPED)).threads : 0;
  if (stopped)
    stop->message =
        must(arena_format(arena, "%s; %" PRIu64 " reached a breakpoint", stop->message, stopped));
  if (faulted && !engine->state.first_fault)
    engine->state.first_fault =
        xformat("at %s:%u, thread %" PRIu64 " %s", stop->file, stop->line, stop->thread, fault);
  return stop;
}
