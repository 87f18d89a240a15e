/* A run state, and copies of it, against a model that has a plain array for each thing. Since the
 * model is copied by assignment, any memory that a copy shared with its original would show. */
#include "daemon/worker/engine/run_state.h"
#include "proto/base/alloc.h"
#include "tests/unit/support.h"

#include <stdlib.h>
#include <string.h>

enum { GROUPS = 40, GROUP_SIZE = 3, WINDOW = 6, CHANGES = 30 };

struct model {
  enum group_phase phases[GROUPS];
  uint32_t states[WINDOW];
  uint64_t holders[WINDOW];
  uint64_t shown_thread;
  char first_fault[2];
  struct {
    uint32_t target;
    bool startable[GROUPS], admitted[GROUPS];
    bool unselected[GROUPS][GROUP_SIZE];
    uint32_t queue[4 * CHANGES];
    size_t queued;
    bool moved[WINDOW];
    bool caught;
  } move;
};

struct pair {
  struct run_state state;
  struct model model;
};

static bool has(const struct ranges *set, uint64_t number) {
  return ranges_cover(set, (struct range){number, number + 1});
}

static void assert_move_matches(const struct move *move, const struct model *model) {
  for (uint64_t group = 0; group < GROUPS; group++) {
    assert_int_equal(has(&move->startable, group), model->move.startable[group]);
    assert_int_equal(has(&move->admitted, group), model->move.admitted[group]);
    for (size_t i = 0; i < GROUP_SIZE; i++)
      assert_int_equal(move->unselected && move->unselected[group * GROUP_SIZE + i],
                       model->move.unselected[group][i]);
  }
  assert_int_equal(move->target_count ? move->targets[0] : 0, model->move.target);
  assert_int_equal(move->caught, model->move.caught);
  assert_int_equal(bytes_length(&move->queue), model->move.queued * sizeof(uint32_t));
  if (model->move.queued)
    assert_memory_equal(bytes_front(&move->queue), model->move.queue, bytes_length(&move->queue));
  bool moved[WINDOW] = {0};
  for (size_t i = 0; i < bytes_length(&move->moved) / sizeof(uint32_t); i++) {
    uint32_t slot = ((const uint32_t *)bytes_front(&move->moved))[i];
    assert_false(moved[slot]);
    moved[slot] = true;
  }
  assert_memory_equal(moved, model->move.moved, sizeof moved);
}

static void assert_matches(const struct pair *pair) {
  const struct run_state *run = &pair->state;
  const struct model *model = &pair->model;
  uint32_t active = 0;
  for (uint64_t group = 0; group < GROUPS; group++) {
    uint32_t slot = 0;
    assert_int_equal(run_state_phase(run, group, &slot), model->phases[group]);
    if (model->phases[group] != GROUP_ACTIVE)
      continue;
    assert_int_equal(model->holders[slot], group);
    assert_int_equal(run->slots[slot].group, group);
    active++;
  }
  for (uint32_t slot = 0; slot < WINDOW; slot++) {
    assert_int_equal(run->slots[slot].states, model->states[slot]);
    assert_int_equal(has(&run->free_slots, slot), !model->states[slot]);
  }
  assert_int_equal(run->active_groups, active);
  assert_int_equal(run->shown_thread, model->shown_thread);
  assert_string_equal(run->first_fault ? run->first_fault : "", model->first_fault);
  assert_move_matches(&run->move, model);
}

/* The slot's group comes out of a launch with some threads completed, and the rest with one
 * word. */
static void run_slot(struct pair *pair, uint32_t slot, uint64_t waiting_group) {
  static const uint32_t words[] = {WORD_ACTIVE, WORD_BLOCKED, WORD_STOPPED, WORD_COMPLETED};
  struct model *model = &pair->model;
  uint32_t word = words[random_below(COUNT(words))];
  uint32_t states = STATE_BIT(word) | STATE_BIT(WORD_COMPLETED);
  if (model->states[slot]) {
    run_state_update(&pair->state, slot, states);
  } else {
    ranges_remove(&pair->state.waiting, (struct range){waiting_group, waiting_group + 1});
    run_state_occupy(&pair->state, slot, waiting_group, states);
    model->holders[slot] = waiting_group;
  }
  bool ended = word == WORD_COMPLETED;
  model->phases[model->holders[slot]] = ended ? GROUP_COMPLETED : GROUP_ACTIVE;
  model->states[slot] = ended ? 0 : states;
  model->move.moved[slot] |= !ended;
  model->move.caught |= word == WORD_STOPPED;
  if (word == WORD_ACTIVE || word == WORD_BLOCKED)
    model->move.queue[model->move.queued++] = slot;
}

static void select_group(struct pair *pair, uint64_t group) {
  bool selected[GROUP_SIZE];
  for (size_t i = 0; i < GROUP_SIZE; i++) {
    selected[i] = random_below(3);
    pair->model.move.unselected[group][i] = !selected[i];
  }
  run_state_select(&pair->state, group, selected);
  pair->model.move.startable[group] = true;
}

static void start_until(struct pair *pair) {
  struct move *move = &pair->state.move;
  run_state_new_move(&pair->state, HD__MOVE__KIND__UNTIL);
  memset(&pair->model.move, 0, sizeof pair->model.move);
  move->targets = xalloc(move->target_count = 1, sizeof *move->targets);
  move->targets[0] = pair->model.move.target = 1 + random_below(100);
}

static void change_randomly(struct pair *pair) {
  struct model *model = &pair->model;
  uint64_t group = random_below(GROUPS);
  uint32_t slot = random_below(WINDOW);
  bool waiting = model->phases[group] == GROUP_NOT_STARTED;
  uint64_t choice = random_below(20);
  if (choice == 0) {
    start_until(pair);
  } else if (choice == 1) {
    free(pair->state.first_fault);
    model->first_fault[0] = (char)('a' + random_below(26));
    pair->state.first_fault = xstrdup(model->first_fault);
    pair->state.shown_thread = model->shown_thread = group;
  } else if (choice < 4) {
    ranges_add(&pair->state.move.admitted, (struct range){group, group + 1});
    model->move.admitted[group] = true;
  } else if (choice < 9 && waiting && !model->move.startable[group]) {
    select_group(pair, group);
  } else if (waiting || model->states[slot]) {
    run_slot(pair, slot, group);
  }
}

static void wander(struct pair *pair) {
  for (uint64_t left = random_below(CHANGES); left; left--) {
    change_randomly(pair);
    assert_matches(pair);
  }
}

TEST(a_copy_and_its_original_go_separate_ways) {
  for (int round = 0; round < 200; round++) {
    struct pair original = {0};
    run_state_init(&original.state, GROUPS, GROUP_SIZE, WINDOW);
    ranges_add(&original.state.waiting, (struct range){0, GROUPS});
    start_until(&original);
    wander(&original);

    struct pair copy = {run_state_copy(&original.state), original.model};
    wander(&original);
    assert_matches(&copy);
    wander(&copy);
    assert_matches(&original);

    /* A copy of a copy is as good, and outlives both. */
    struct pair last = {run_state_copy(&copy.state), copy.model};
    run_state_free(&original.state);
    run_state_free(&copy.state);
    assert_matches(&last);
    wander(&last);
    run_state_free(&last.state);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_copy_and_its_original_go_separate_ways)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
