#include "daemon/compiler/lower/check/check.h"

#include "daemon/compiler/lower/check/checker.h"

static void *open_checker(struct lowering *lowering) {
  struct checker checker = {.fork_facts.record_size = sizeof(struct fork_facts),
                            .call_paths.record_size = sizeof(uint32_t),
                            .unset_facts.record_size = sizeof(struct unset_facts),
                            .race_sites.record_size = sizeof(uint32_t)};
  return lowering->request->checks ? must(arena_copy(lowering->arena, &checker, sizeof checker))
                                   : NULL;
}

static void close_checker(struct lowering *lowering) {
  table_free(&checker_of(lowering)->fork_facts);
  table_free(&checker_of(lowering)->call_paths);
  table_free(&checker_of(lowering)->unset_facts);
  table_free(&checker_of(lowering)->race_sites);
}

static void analyse(struct lowering *lowering) {
  find_unset(lowering);
  add_epochs(lowering);
  find_forks(lowering);
}

static void at_struct_argument(struct lowering *lowering, uint32_t object) {
  shadow_reset(lowering, object, true);
}

static void at_entry(struct lowering *lowering) {
  unset_begin(lowering);
  if (lowering->function->value != lowering->kernel)
    return;
  epochs_begin(lowering);
  forks_begin(lowering);
  call_paths_begin(lowering);
  check_arguments_for_nan(lowering);
}

/* The runtime notices divergence as it lets a group pass, and needs only a check site for it. */
static void at_point(struct lowering *lowering, uint32_t point) {
  if (lowering->map->points[point]->kind != HD__POINT__KIND__BARRIER)
    return;
  epochs_pass(lowering, lowering->at);
  if (CHECKS(lowering, BARRIER_DIVERGENCE))
    lowering->map->points[point]->check_site =
        add_check_site(lowering, CHECK_SITE(DIVERGENCE, .point = point));
}

static void before_instruction(struct lowering *lowering) {
  call_paths_return(lowering, lowering->at);
  forks_follow(lowering, lowering->at);
  epochs_follow(lowering, lowering->at);
  unset_follow(lowering, lowering->at);
  check_subscript(lowering, lowering->at);
  call_paths_call(lowering, lowering->at);
}

/* Any access may race or be unset, so even one that is known to be in bounds needs a point. */
static void at_place(struct lowering *lowering, const struct reference *reference,
                     struct place *place) {
  if (!place->point)
    place->point = add_access_point(lowering);
  check_address(lowering, reference, place);
}

static void finish(struct lowering *lowering) {
  shadow_finish(lowering);
  find_allowances(lowering);
}

const struct instrument check_instrument = {
    .open = open_checker,
    .close = close_checker,
    .mark = mark_subscripts,
    .analyse = analyse,
    .access_cost = shadow_cost,
    .at_struct_argument = at_struct_argument,
    .at_entry = at_entry,
    .at_point = at_point,
    .before_instruction = before_instruction,
    .after_value = check_for_new_nan,
    .at_edge = unset_pass_on,
    .at_division = check_divisor,
    .at_place = at_place,
    .at_access = shadow_access,
    .finish = finish,
};
