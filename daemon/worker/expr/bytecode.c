#include "daemon/worker/expr/bytecode.h"

#include "daemon/worker/expr/arithmetic.h"
#include "proto/base/alloc.h"

#include <sys/param.h>

const char *status_text(cell status) {
  static const char *const texts[] = {[HAS_VALUE] = "",
                                      [OUT_OF_SCOPE] = "out of scope",
                                      [ABSENT] = "no value",
                                      [INACTIVE] = "the group is not active",
                                      [OUT_OF_BOUNDS] = "out of bounds",
                                      [NULL_POINTER] = "null pointer",
                                      [DIVISION_BY_ZERO] = "division by zero",
                                      [WRONG_TYPE] = "has another type here"};
  return texts[status];
}

void builder_reset(struct builder *builder) {
  builder->steps[0] = (struct step){.code = OP_CONSTANT, .scalar = I32};
  builder->count = 1;
  builder->overflowed = false;
}

/* Finds an operand that the step would only pass on. */
static bool passes_on(const struct builder *builder, const struct step *step, reg *same) {
  const struct step *a = &builder->steps[step->a], *b = &builder->steps[step->b];
  bool a_known = a->code == OP_CONSTANT, b_known = b->code == OP_CONSTANT;
  switch (step->code) {
  case OP_SELECT:
    if (step->a == step->b && !step->c) {
      *same = step->a;
      return true;
    }
    *same = a_known && a->value ? step->b : step->c;
    return a_known || step->b == step->c;
  case OP_BOTH:
  case OP_EITHER:
    if (a_known)
      *same = a->value == (step->code == OP_BOTH) ? step->b : step->a;
    else
      *same = b->value == (step->code == OP_BOTH) ? step->a : step->b;
    return a_known || b_known;
  case OP_ADD:
    *same = a_known && !a->value ? step->b : step->a;
    return !is_real(step->scalar) && ((a_known && !a->value) || (b_known && !b->value));
  case OP_CONVERT:
    *same = step->a;
    return step->detail == step->scalar;
  default:
    return false;
  }
}

static bool steps_equal(const struct step *x, const struct step *y) {
  return x->code == y->code && x->scalar == y->scalar && x->a == y->a && x->b == y->b &&
         x->c == y->c && x->detail == y->detail && x->value == y->value;
}

reg builder_add(struct builder *builder, struct step step) {
  reg same;
  if (passes_on(builder, &step, &same))
    return same;
  const struct step *a = &builder->steps[step.a], *b = &builder->steps[step.b],
                    *c = &builder->steps[step.c];
  if (step.code < OP_COLUMN && a->code == OP_CONSTANT && b->code == OP_CONSTANT &&
      c->code == OP_CONSTANT) {
    cell value;
    arithmetic(&step, &a->value, &b->value, &c->value, &value, 1);
    step = (struct step){OP_CONSTANT, gives_truth(&step) ? I32 : step.scalar, .value = value};
  }
  for (reg i = MAX(step.a, step.b); i < builder->count; i++)
    if (steps_equal(&builder->steps[i], &step))
      return i;
  if (builder->count == MAX_STEPS) {
    builder->overflowed = true;
    return 0;
  }
  builder->steps[builder->count] = step;
  return (reg)builder->count++;
}

/* `moved` has each step's new register, or 0 while it has none. */
static void keep(const struct builder *builder, reg *roots, size_t root_count, reg *moved,
                 struct step *kept, size_t *count) {
  bool needed[MAX_STEPS];
  memset(needed, 0, builder->count);
  for (size_t i = 0; i < root_count; i++)
    needed[roots[i]] = true;
  for (size_t i = builder->count; i--;) {
    const struct step *step = &builder->steps[i];
    if (needed[i])
      needed[step->a] = needed[step->b] = needed[step->c] = true;
  }
  for (size_t i = 1; i < builder->count; i++) {
    if (!needed[i] || moved[i])
      continue;
    struct step step = builder->steps[i];
    step.a = moved[step.a];
    step.b = moved[step.b];
    step.c = moved[step.c];
    moved[i] = (reg)*count;
    kept[(*count)++] = step;
  }
  for (size_t i = 0; i < root_count; i++)
    roots[i] = moved[roots[i]];
}

void builder_finish(const struct builder *builder, struct routine *routine, struct arena *arena) {
  AUTO_FREE reg *moved = xalloc(builder->count, sizeof *moved);
  struct step *kept = must(arena_array(arena, builder->count, sizeof *kept));
  kept[0] = builder->steps[0];
  routine->steps = kept;
  routine->count = 1;
  keep(builder, &routine->status, 1, moved, kept, &routine->count);
  routine->status_count = routine->count;
  keep(builder, routine->outputs, MAX_OUTPUTS, moved, kept, &routine->count);
}

bool routine_reads(const struct routine *routine, size_t count, enum column_name first,
                   enum column_name last) {
  for (size_t i = 0; i < count; i++) {
    const struct step *step = &routine->steps[i];
    if (step->code == OP_COLUMN && step->detail >= first && step->detail <= last)
      return true;
  }
  return false;
}
