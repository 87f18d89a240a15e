/* Makes a formula by binding an expression once for each way in which its names resolve. Each such
 * way is a variant.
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
  struct request *request;
  const struct scan *scan;
  const struct node *names[MAX_PARSED_BYTES / 2 + 1];
  size_t name_count;
  struct variant *variants;
  struct bytecode *bytecodes;
  uint32_t *bytecode_of;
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
  struct context *context = &preparation->request->context;
  size_t bytes = preparation->name_count * sizeof(Hd__Variable *);
  const Hd__Variable **variables = must(arena_alloc(context->arena, bytes + 1));
  for (uint32_t point = 0; point < points; point++) {
    struct place place = place_of_point(context->symbols, point);
    for (size_t i = 0; i < preparation->name_count; i++)
      variables[i] = symbols_resolve(context->symbols, preparation->names[i]->candidates, place);
    size_t after = preparation->count;
    while (after && memcmp(preparation->variants[after - 1].variables, variables, bytes) != 0)
      after--;
    if (!after) {
      preparation->variants[preparation->count] = (struct variant){
          .place = place, .variables = must(arena_copy(context->arena, variables, bytes + 1))};
      after = ++preparation->count;
    }
    preparation->bytecode_of[point] = (uint32_t)after - 1;
  }
}

static bool note_points(void *consumer, unsigned part, const struct batch *batch,
                        const struct results *results) {
  (void)part;
  (void)results;
  struct preparation *preparation = consumer;
  for (size_t i = 0; i < batch->count; i++) {
    struct variant *variant =
        &preparation->variants[preparation->bytecode_of[point_of_word(batch->word[i])]];
    if (!variant->occupied)
      variant->occupied = true;
  }
  return true;
}

static enum readiness find_occupied(struct preparation *preparation) {
  struct scan scan = *preparation->scan;
  scan.projection_count = 0;
  scan.needs_points = true;
  scan.in_one_part = false;
  scan.consume = note_points;
  scan.consumer = preparation;
  return scan_run(&scan);
}

static void bind_variant(struct preparation *preparation, const struct node *root,
                         const struct bind_options *options, size_t index) {
  struct context context = preparation->request->context;
  struct variant *variant = &preparation->variants[index];
  context.problem = &variant->problem;
  if (bind_bytecode(&context, root, variant->place, options, &preparation->bytecodes[index]) !=
      READY)
    preparation->bytecodes[index].type = NULL;
}

static bool same_representation(const struct type *a, const struct type *b) {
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
    const struct type *own = preparation->bytecodes[i].type;
    if (!own)
      return false;
    *type = (*type)->kind == TYPE_MISSING ? own : *type;
    if (on_type && own->kind != TYPE_MISSING && !same_representation(own, *type))
      return false;
  }
  return true;
}

/* A diagnostic stands unless the expression is good somewhere else that matters as much. */
static enum readiness report_failure(const struct preparation *preparation, bool occupied_only) {
  const struct problem *first = NULL;
  for (size_t i = 0; i < preparation->count; i++) {
    const struct variant *variant = &preparation->variants[i];
    if (occupied_only && !variant->occupied)
      continue;
    if (!variant->problem.status && !preparation->bytecodes[i].missing)
      return READY;
    if (variant->problem.status && !first)
      first = &variant->problem;
  }
  return first ? problem_copy(preparation->request->context.problem, first) : READY;
}

static enum readiness reconcile(struct preparation *preparation, const struct node *root,
                                struct bind_options options, const struct type **type) {
  static const struct instruction wrong[] = {{OP_CONSTANT, I32, .value = 0},
                                             {OP_CONSTANT, I32, .value = WRONG_TYPE}};
  AWAIT(report_failure(preparation, false));
  AWAIT(find_occupied(preparation));
  AWAIT(report_failure(preparation, true));

  *type = &missing_type;
  for (size_t i = 0; i < preparation->count; i++)
    if (preparation->variants[i].occupied && preparation->bytecodes[i].type)
      *type = common_type(*type, preparation->bytecodes[i].type);
  options.type = *type;
  for (size_t i = 0; i < preparation->count; i++) {
    struct bytecode *bytecode = &preparation->bytecodes[i];
    if (options.purpose == AS_KEY && bytecode->type && bytecode->type->kind == TYPE_NUMBER &&
        (*type)->kind == TYPE_NUMBER && bytecode->type->lanes == (*type)->lanes)
      bind_variant(preparation, root, &options, i);
    if (!bytecode->type || (options.purpose == AS_KEY && bytecode->type->kind != TYPE_MISSING &&
                            !same_representation(bytecode->type, *type)))
      *bytecode =
          (struct bytecode){wrong, COUNT(wrong), COUNT(wrong), .status = 1, .type = &missing_type};
  }
  return READY;
}

enum readiness formula_prepare(const struct scan *scan, const struct node *root,
                               struct bind_options options, struct formula *formula) {
  struct request *request = scan->request;
  options.padded = scan->padded;
  struct arena *arena = request->context.arena;
  struct preparation preparation = {.request = request, .scan = scan};
  if (!options.field_count)
    collect_names(&preparation, root);
  size_t points = preparation.name_count ? request->context.symbols->map->n_points : 1;
  preparation.variants = xresize(NULL, points, sizeof *preparation.variants);
  preparation.bytecode_of = must(arena_array(arena, points, sizeof *preparation.bytecode_of));
  find_variants(&preparation, points);
  preparation.bytecodes =
      must(arena_array(arena, preparation.count, sizeof *preparation.bytecodes));
  for (size_t i = 0; i < preparation.count; i++)
    bind_variant(&preparation, root, &options, i);

  *formula =
      (struct formula){root, preparation.bytecodes, preparation.count,
                       preparation.count > 1 ? preparation.bytecode_of : NULL, &missing_type};
  enum readiness result = READY;
  if (!agree(&preparation, options.purpose == AS_KEY, &formula->type))
    result = reconcile(&preparation, root, options, &formula->type);
  for (size_t i = 0; i < preparation.count; i++)
    problem_clear(&preparation.variants[i].problem);
  free(preparation.variants);
  return result;
}
