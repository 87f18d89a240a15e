/* Binding an expression once for each way that its names resolve.
 *
 * A name may have different types at different points. Only then does it matter where the selected
 * threads are: the points that have none get no say in the expression's type, or in refusing it. */
#include "daemon/worker/query/scan.h"

#include "proto/base/alloc.h"
#include "proto/base/text.h"

#include <stdatomic.h>
#include <stdlib.h>

struct variant {
  struct place place;
  const Hd__Variable **variables; /* what each name means there */
  struct problem problem;
  atomic_bool occupied;
};

struct preparation {
  struct inquiry *inquiry;
  const struct scan *scan;
  const struct node *names[MAX_EXPRESSION_BYTES / 2 + 1];
  size_t name_count;
  struct variant *variants;
  struct routine *routines;
  uint32_t *routine_of;
  size_t count;
};

static void collect_names(struct preparation *preparation, const struct node *node) {
  for (size_t i = 0; i < node->count; i++)
    collect_names(preparation, node->children[i]);
  if (node->kind != NODE_VARIABLE)
    return;
  for (size_t i = 0; i < preparation->name_count; i++)
    if (equal(preparation->names[i]->text, node->text))
      return;
  preparation->names[preparation->name_count++] = node;
}

static void find_variants(struct preparation *preparation, size_t points) {
  struct context *context = &preparation->inquiry->context;
  size_t bytes = preparation->name_count * sizeof(Hd__Variable *);
  const Hd__Variable **variables = must(arena_alloc(context->arena, bytes + 1));
  for (uint32_t point = 0; point < points; point++) {
    struct place place = place_of_point(context->symbols, point);
    for (size_t i = 0; i < preparation->name_count; i++)
      variables[i] = symbols_resolve(context->symbols, preparation->names[i]->namesakes, place);
    size_t after = preparation->count;
    while (after && memcmp(preparation->variants[after - 1].variables, variables, bytes) != 0)
      after--;
    if (!after) {
      preparation->variants[preparation->count] = (struct variant){
          .place = place, .variables = must(arena_copy(context->arena, variables, bytes + 1))};
      after = ++preparation->count;
    }
    preparation->routine_of[point] = (uint32_t)after - 1;
  }
}

static bool note_points(void *consumer, unsigned part, const struct batch *batch,
                        const struct results *results) {
  (void)part;
  (void)results;
  struct preparation *preparation = consumer;
  for (size_t i = 0; i < batch->count; i++) {
    struct variant *variant =
        &preparation->variants[preparation->routine_of[point_of_word(batch->word[i])]];
    if (!variant->occupied)
      variant->occupied = true;
  }
  return true;
}

static enum readiness find_occupied(struct preparation *preparation) {
  struct scan scan = *preparation->scan;
  scan.demand_count = 0;
  scan.needs_points = true;
  scan.in_one_part = false;
  scan.consume = note_points;
  scan.consumer = preparation;
  return scan_run(&scan);
}

static void bind_variant(struct preparation *preparation, const struct node *root,
                         const struct binding *binding, size_t index) {
  struct context context = preparation->inquiry->context;
  struct variant *variant = &preparation->variants[index];
  context.problem = &variant->problem;
  if (bind_routine(&context, root, variant->place, binding, &preparation->routines[index]) != READY)
    preparation->routines[index].type = NULL;
}

static bool same_cells(const struct type *a, const struct type *b) {
  return a->kind == b->kind && a->scalar == b->scalar && a->lanes == b->lanes &&
         a->element == b->element;
}

/* One that holds the values of both, or else the first. */
static const struct type *common_type(const struct type *a, const struct type *b) {
  if (a->kind == TYPE_MISSING)
    return b;
  if (a->kind != TYPE_NUMBER || b->kind != TYPE_NUMBER || a->lanes != b->lanes ||
      a->scalar == b->scalar)
    return a;
  if (is_real(a->scalar) || is_real(b->scalar))
    return number_type(F64, a->lanes);
  return number_type(is_signed(a->scalar) || is_signed(b->scalar) ? I64 : U64, a->lanes);
}

/* Whether all variants were bound, and to one type if that is needed. */
static bool agree(const struct preparation *preparation, bool on_type, const struct type **type) {
  for (size_t i = 0; i < preparation->count; i++) {
    const struct type *own = preparation->routines[i].type;
    if (!own)
      return false;
    *type = (*type)->kind == TYPE_MISSING ? own : *type;
    if (on_type && own->kind != TYPE_MISSING && !same_cells(own, *type))
      return false;
  }
  return true;
}

/* A complaint stands unless the expression is good somewhere else that matters as much. */
static enum readiness judge_failures(const struct preparation *preparation, bool occupied_only) {
  const struct problem *first = NULL;
  for (size_t i = 0; i < preparation->count; i++) {
    const struct variant *variant = &preparation->variants[i];
    if (occupied_only && !variant->occupied)
      continue;
    if (!variant->problem.status && !preparation->routines[i].missing)
      return READY;
    if (variant->problem.status && !first)
      first = &variant->problem;
  }
  return first ? problem_copy(preparation->inquiry->context.problem, first) : READY;
}

static enum readiness reconcile(struct preparation *preparation, const struct node *root,
                                struct binding binding, const struct type **type) {
  static const struct step wrong[] = {{OP_CONSTANT, I32, .value = 0},
                                      {OP_CONSTANT, I32, .value = WRONG_TYPE}};
  AWAIT(judge_failures(preparation, false));
  AWAIT(find_occupied(preparation));
  AWAIT(judge_failures(preparation, true));

  *type = &missing_type;
  for (size_t i = 0; i < preparation->count; i++)
    if (preparation->variants[i].occupied && preparation->routines[i].type)
      *type = common_type(*type, preparation->routines[i].type);
  binding.type = *type;
  for (size_t i = 0; i < preparation->count; i++) {
    struct routine *routine = &preparation->routines[i];
    if (binding.purpose == AS_KEY && routine->type && routine->type->kind == TYPE_NUMBER &&
        (*type)->kind == TYPE_NUMBER && routine->type->lanes == (*type)->lanes)
      bind_variant(preparation, root, &binding, i);
    if (!routine->type || (binding.purpose == AS_KEY && routine->type->kind != TYPE_MISSING &&
                           !same_cells(routine->type, *type)))
      *routine =
          (struct routine){wrong, COUNT(wrong), COUNT(wrong), .status = 1, .type = &missing_type};
  }
  return READY;
}

enum readiness formula_prepare(const struct scan *scan, const struct node *root,
                               struct binding binding, struct formula *formula) {
  struct inquiry *inquiry = scan->inquiry;
  binding.padded = scan->padded;
  struct arena *arena = inquiry->context.arena;
  struct preparation preparation = {.inquiry = inquiry, .scan = scan};
  if (!binding.field_count)
    collect_names(&preparation, root);
  size_t points = preparation.name_count ? inquiry->context.symbols->map->n_points : 1;
  preparation.variants = xresize(NULL, points, sizeof *preparation.variants);
  preparation.routine_of = must(arena_array(arena, points, sizeof *preparation.routine_of));
  find_variants(&preparation, points);
  preparation.routines = must(arena_array(arena, preparation.count, sizeof *preparation.routines));
  for (size_t i = 0; i < preparation.count; i++)
    bind_variant(&preparation, root, &binding, i);

  *formula = (struct formula){root, preparation.routines, preparation.count,
                              preparation.count > 1 ? preparation.routine_of : NULL, &missing_type};
  enum readiness result = READY;
  if (!agree(&preparation, binding.purpose == AS_KEY, &formula->type))
    result = reconcile(&preparation, root, binding, &formula->type);
  for (size_t i = 0; i < preparation.count; i++)
    problem_clear(&preparation.variants[i].problem);
  free(preparation.variants);
  return result;
}
