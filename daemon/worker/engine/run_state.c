#include "daemon/worker/engine/run_state.h"

#include "daemon/worker/engine/pages.h"
#include "proto/base/alloc.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static struct range just(uint64_t number) {
  return (struct range){number, number + 1};
}

static uint64_t grid_threads(const struct run_state *state) {
  return state->groups * state->group_size;
}

static void reserve_tables(struct run_state *state) {
  state->slots = pages_reserve(state->window * sizeof *state->slots);
  state->slot_by_group = pages_reserve(state->groups * sizeof *state->slot_by_group);
}

void run_state_init(struct run_state *state, uint64_t groups, uint32_t group_size,
                    uint32_t window) {
  *state = (struct run_state){.groups = groups, .group_size = group_size, .window = window};
  reserve_tables(state);
  ranges_add(&state->free_slots, (struct range){0, window});
}

static struct ranges copy_ranges(const struct ranges *set) {
  struct ranges copy = {0};
  ranges_add_all(&copy, set);
  return copy;
}

static struct bytes copy_bytes(const struct bytes *bytes) {
  struct bytes copy = {0};
  if (bytes_length(bytes))
    must_succeed(bytes_append(&copy, bytes_front(bytes), bytes_length(bytes)));
  return copy;
}

static struct move copy_move(const struct run_state *state) {
  const struct move *move = &state->move;
  struct move copy = *move;
  if (move->targets)
    copy.targets = memcpy(xalloc(move->target_count, sizeof *move->targets), move->targets,
                          move->target_count * sizeof *move->targets);
  copy.startable = copy_ranges(&move->startable);
  copy.admitted = copy_ranges(&move->admitted);
  copy.queue = copy_bytes(&move->queue);
  copy.moved = copy_bytes(&move->moved);
  copy.partly_selected = copy_ranges(&move->partly_selected);
  if (!move->unselected)
    return copy;
  copy.unselected = pages_reserve(grid_threads(state));
  for (size_t i = 0; i < move->partly_selected.count; i++) {
    struct range groups = move->partly_selected.items[i];
    uint64_t first = groups.start * state->group_size;
    memcpy(copy.unselected + first, move->unselected + first,
           range_size(groups) * state->group_size);
  }
  return copy;
}

struct run_state run_state_copy(const struct run_state *state) {
  struct run_state copy = *state;
  copy.waiting = copy_ranges(&state->waiting);
  copy.free_slots = copy_ranges(&state->free_slots);
  reserve_tables(&copy);
  for (uint32_t slot = 0; slot < state->slots_end; slot++) {
    copy.slots[slot] = state->slots[slot];
    if (state->slots[slot].states)
      copy.slot_by_group[state->slots[slot].group] = slot + 1;
  }
  copy.move = copy_move(state);
  copy.first_fault = state->first_fault ? xstrdup(state->first_fault) : NULL;
  return copy;
}

static void free_move(struct run_state *state) {
  struct move *move = &state->move;
  free(move->targets);
  ranges_clear(&move->startable);
  ranges_clear(&move->admitted);
  bytes_free(&move->queue);
  bytes_free(&move->moved);
  ranges_clear(&move->partly_selected);
  pages_release(move->unselected, grid_threads(state));
}

void run_state_free(struct run_state *state) {
  ranges_clear(&state->waiting);
  ranges_clear(&state->free_slots);
  pages_release(state->slots, state->window * sizeof *state->slots);
  pages_release(state->slot_by_group, state->groups * sizeof *state->slot_by_group);
  free_move(state);
  free(state->first_fault);
}

enum group_phase run_state_phase(const struct run_state *state, uint64_t group, uint32_t *slot) {
  uint32_t held = state->slot_by_group[group];
  if (held) {
    *slot = held - 1;
    return GROUP_ACTIVE;
  }
  return ranges_cover(&state->waiting, just(group)) ? GROUP_NOT_STARTED : GROUP_COMPLETED;
}

void run_state_occupy(struct run_state *state, uint32_t slot, uint64_t group, uint32_t states) {
  state->slots[slot].group = group;
  state->slot_by_group[group] = slot + 1;
  state->active_groups++;
  state->slots_end = MAX(state->slots_end, slot + 1);
  ranges_remove(&state->free_slots, just(slot));
  run_state_update(state, slot, states);
}

static void free_slot(struct run_state *state, uint32_t slot) {
  state->slot_by_group[state->slots[slot].group] = 0;
  state->slots[slot].states = 0;
  state->active_groups--;
  ranges_add(&state->free_slots, just(slot));
}

void run_state_update(struct run_state *state, uint32_t slot, uint32_t states) {
  const uint32_t stops =
      STATE_BIT(WORD_STOPPED) | STATE_BIT(WORD_ARRIVED) | STATE_BIT(WORD_FAULTED);
  struct move *move = &state->move;
  struct slot *item = &state->slots[slot];
  if (!(states & ~STATES_ENDED)) {
    free_slot(state, slot);
    return;
  }
  item->states = states;
  if (item->moved != move->serial)
    must_succeed(bytes_append(&move->moved, &slot, sizeof slot));
  item->moved = move->serial;
  move->caught |= (states & stops) != 0;
  if (states & STATE_BIT(WORD_ACTIVE) || PASSES_BARRIER(states))
    must_succeed(bytes_append(&move->queue, &slot, sizeof slot));
}

void run_state_new_move(struct run_state *state, Hd__Move__Kind kind) {
  free_move(state);
  state->move =
      (struct move){.serial = state->move.serial + 1, .kind = kind, .first_thread = UINT64_MAX};
}

void run_state_select(struct run_state *state, uint64_t group, const bool *selected) {
  struct move *move = &state->move;
  ranges_add(&move->startable, just(group));
  if (!memchr(selected, false, state->group_size))
    return;
  ranges_add(&move->partly_selected, just(group));
  if (!move->unselected)
    move->unselected = pages_reserve(grid_threads(state));
  for (uint32_t i = 0; i < state->group_size; i++)
    move->unselected[group * state->group_size + i] = !selected[i];
}
