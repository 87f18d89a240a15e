#include "daemon/worker/engine/moves.h"

#include "daemon/worker/engine/locations.h"
#include "daemon/worker/expr/call_stack.h"
#include "proto/base/alloc.h"

#include <string.h>
#include <sys/param.h>

/* What a thread keeps of its word when it is set going: its state and its point. */
#define KEPT_BITS (WORD_STATE | ~0U << WORD_POINT_SHIFT)

/* The level that the move gives a thread which is in so many calls. */
static uint32_t level_at(const struct engine *engine, uint32_t depth) {
  switch (engine->state.move.kind) {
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

/* Gives a thread's word for the new move. A faulted thread never runs again. While it is held, it
 * gets WORD_ARRIVED, so that it does not stop the job a second time. Once it is moved, it is given
 * up. */
static uint32_t rearmed(uint32_t word, uint32_t level, bool held) {
  switch (word & WORD_STATE) {
  case WORD_COMPLETED:
    return WORD_COMPLETED;
  case WORD_FAULTED:
    return word | (held ? WORD_ARRIVED : WORD_HELD);
  default:
    return held ? word | WORD_HELD : (word & KEPT_BITS) | level << WORD_LEVEL_SHIFT;
  }
}

static bool is_frozen(const struct engine *engine, uint64_t thread) {
  return engine->any_frozen && engine->marks[thread] & MARK_FROZEN;
}

/* Looks, in the words that the move has just given a group, for a warp that goes only in part. */
static void find_split_warp(struct engine *engine, uint64_t group, const uint32_t *words) {
  uint32_t size = engine->facts.group_size;
  uint32_t width = engine->facts.vector_width;
  struct move *move = &engine->state.move;
  for (uint32_t warp = 0; engine->facts.map->warps && warp < size; warp += width) {
    uint64_t held = UINT64_MAX;
    bool any_goes = false;
    for (uint32_t i = warp; i < MIN(warp + width, size); i++) {
      if ((words[i] & WORD_STATE) > WORD_BLOCKED)
        continue;
      if (words[i] & WORD_HELD)
        held = MIN(held, group * size + i);
      else
        any_goes = true;
    }
    if (any_goes)
      move->left_behind = MIN(move->left_behind, held);
  }
}

/* `chosen` is NULL for all threads. */
static void rearm_group(struct engine *engine, uint32_t slot, const bool *chosen) {
  struct run_state *state = &engine->state;
  uint64_t first = state->slots[slot].group * state->group_size;
  uint32_t *words = slots_change_words(&engine->slots, slot);
  uint32_t states = 0;
  for (uint32_t i = 0; i < state->group_size; i++) {
    bool held = (chosen && !chosen[i]) || is_frozen(engine, first + i);
    uint32_t depth = move_is_step(&state->move) && !held
                         ? call_depth(&engine->debuggee, slot, i, WORD_POINT(words[i]))
                         : 1;
    words[i] = rearmed(words[i], level_at(engine, depth), held);
    states |= STATE_BIT(words[i]);
    if (!held && words[i] != WORD_COMPLETED)
      state->move.first_thread = MIN(state->move.first_thread, first + i);
  }
  find_split_warp(engine, state->slots[slot].group, words);
  run_state_update(state, slot, states);
}

static void choose_group(void *context, uint64_t group, const bool *chosen) {
  struct engine *engine = context;
  uint32_t slot;
  enum group_phase phase = run_state_phase(&engine->state, group, &slot);
  if (phase == GROUP_ACTIVE)
    rearm_group(engine, slot, chosen);
  else if (phase == GROUP_NOT_STARTED)
    run_state_select(&engine->state, group, chosen);
}

static void new_move(struct engine *engine, Hd__Move__Kind kind, const uint32_t *targets,
                     size_t count) {
  struct move *move = &engine->state.move;
  if (move->target_count || count)
    engine->launcher.levels_current = false;
  run_state_new_move(&engine->state, kind);
  move->fresh_level = level_at(engine, 1);
  move->left_behind = UINT64_MAX;
  move->target_count = count;
  if (count)
    move->targets = memcpy(xalloc(count, sizeof *targets), targets, count * sizeof *targets);
}

void move_begin(struct engine *engine, bool stop_at_entry) {
  struct run_state *state = &engine->state;
  new_move(engine, stop_at_entry ? HD__MOVE__KIND__STEP : HD__MOVE__KIND__CONTINUE, NULL, 0);
  state->move.to_entry = stop_at_entry;
  ranges_add_all(&state->move.startable, &state->waiting);
}

static bool choose_threads(struct engine *engine, const Hd__Selection *selection) {
  struct problem problem = {0};
  struct run_state *state = &engine->state;
  struct move *move = &state->move;
  if (!selection || (!*selection->where && !selection->n_ids)) {
    for (uint32_t slot = 0; slot < state->slots_end; slot++)
      if (state->slots[slot].states)
        rearm_group(engine, slot, NULL);
    ranges_add_all(&move->startable, &state->waiting);
    return true;
  }
  uint32_t active = state->active_groups;
  if (queries_select(engine->queries, selection, choose_group, engine, &problem) != READY)
    return fail_with_problem(&problem);
  return bytes_length(&move->moved) || move->startable.count || state->active_groups != active ||
         fail_with(HD__STATUS__NOT_FOUND, "the selection has no thread that could move");
}

bool move_start(struct engine *engine, const Hd__Move *request, struct arena *arena, char **note) {
  uint32_t *targets = NULL;
  size_t count = 0;
  if (request->kind > HD__MOVE__KIND__UNTIL)
    return fail_with(HD__STATUS__UNSUPPORTED, "the daemon does not know this way to move");
  if (request->kind == HD__MOVE__KIND__UNTIL &&
      !location_find(engine->facts.map, request->location, arena, &targets, &count, note))
    return false;
  new_move(engine, request->kind, targets, count);
  if (!choose_threads(engine, request->selection))
    return false;
  queries_forget(engine->queries);
  engine->state.stopped = false;
  return true;
}

/* Whether a thread that has not started is to stay where it is. */
static bool is_held(const struct engine *engine, uint64_t thread) {
  const bool *unselected = engine->state.move.unselected;
  return is_frozen(engine, thread) || (unselected && unselected[thread]);
}

/* A launch that starts groups gives all their threads the same word. So if some are held, the host
 * starts the group: it gives it a slot and writes its words, and a launch then resumes it. */
static bool start_on_host(struct engine *engine, uint64_t group) {
  struct run_state *state = &engine->state;
  uint32_t slot = (uint32_t)state->free_slots.items[0].start;
  if (!slots_reserve(&engine->slots, slot + UINT64_C(1), state->slots_end))
    return false;
  slots_clear_instrument_locals(&engine->slots, slot);
  uint32_t *words = slots_change_words(&engine->slots, slot);
  for (uint32_t i = 0; i < state->group_size; i++)
    words[i] = rearmed(WORD_ACTIVE, state->move.fresh_level,
                       is_held(engine, group * state->group_size + i));
  find_split_warp(engine, group, words);
  ranges_remove(&state->waiting, (struct range){group, group + 1});
  run_state_occupy(state, slot, group, STATE_BIT(WORD_ACTIVE));
  return true;
}

/* A group whose threads are all held goes on waiting, and takes no room. */
static bool admit_unless_held(struct engine *engine, uint64_t group, uint64_t *room) {
  uint32_t size = engine->facts.group_size;
  uint32_t held = 0;
  for (uint32_t i = 0; i < size; i++)
    held += is_held(engine, group * size + i);
  if (held == size)
    return true;
  --*room;
  if (held)
    return start_on_host(engine, group);
  ranges_add(&engine->state.move.admitted, (struct range){group, group + 1});
  return true;
}

bool move_admit(struct engine *engine) {
  struct move *move = &engine->state.move;
  uint64_t room = engine->state.window - engine->state.active_groups;
  bool one_by_one = engine->any_frozen || move->unselected;
  while (room && move->startable.count) {
    struct range next = move->startable.items[0];
    next.end = next.start + MIN(range_size(next), one_by_one ? 1 : room);
    ranges_remove(&move->startable, next);
    if (!one_by_one) {
      ranges_add(&move->admitted, next);
      room -= range_size(next);
    } else if (!admit_unless_held(engine, next.start, &room)) {
      return false;
    }
  }
  return true;
}
