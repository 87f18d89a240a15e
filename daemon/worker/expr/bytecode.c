#include "daemon/worker/expr/bytecode.h"

#include "daemon/worker/expr/arithmetic.h"
#include "proto/base/alloc.h"

#include <sys/param.h>

const char *status_text(datum status) {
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
  builder->instructions[0] = (struct instruction){.code = OP_CONSTANT, .scalar = I32};
  builder->count = 1;
  builder->overflowed = false;
}

/* Finds an operand that the instruction would only pass on. */
static bool passes_on(const struct builder *builder, const struct instruction *instruction,
                      reg *same) {
  const struct instruction *a = &builder->instructions[instruction->a],
                           *b = &builder->instructions[instruction->b];
  bool a_known = a->code == OP_CONSTANT, b_known = b->code == OP_CONSTANT;
  switch (instruction->code) {
  case OP_SELECT:
    if (instruction->a == instruction->b && !instruction->c) {
      *same = instruction->a;
      return true;
    }
    *same = a_known && a->value ? instruction->b : instruction->c;
    return a_known || instruction->b == instruction->c;
  case OP_BOTH:
  case OP_EITHER:
    if (a_known)
      *same = a->value == (instruction->code == OP_BOTH) ? instruction->b : instruction->a;
    else
      *same = b->value == (instruction->code == OP_BOTH) ? instruction->a : instruction->b;
    return a_known || b_known;
  case OP_ADD:
    *same = a_known && !a->value ? instruction->b : instruction->a;
    return !is_real(instruction->scalar) && ((a_known && !a->value) || (b_known && !b->value));
  case OP_CONVERT:
    *same = instruction->a;
    return instruction->detail == instruction->scalar;
  default:
    return false;
  }
}

static bool instructions_equal(const struct instruction *x, const struct instruction *y) {
  return x->code == y->code && x->scalar == y->scalar && x->a == y->a && x->b == y->b &&
         x->c == y->c && x->detail == y->detail && x->value == y->value;
}

reg builder_add(struct builder *builder, struct instruction instruction) {
  reg same;
  if (passes_on(builder, &instruction, &same))
    return same;
  const struct instruction *a = &builder->instructions[instruction.a],
                           *b = &builder->instructions[instruction.b],
                           *c = &builder->instructions[instruction.c];
  if (instruction.code < OP_COLUMN && a->code == OP_CONSTANT && b->code == OP_CONSTANT &&
      c->code == OP_CONSTANT) {
    datum value;
    arithmetic(&instruction, &a->value, &b->value, &c->value, &value, 1);
    instruction = (struct instruction){
        OP_CONSTANT, gives_truth(&instruction) ? I32 : instruction.scalar, .value = value};
  }
  for (reg i = MAX(instruction.a, instruction.b); i < builder->count; i++)
    if (instructions_equal(&builder->instructions[i], &instruction))
      return i;
  if (builder->count == MAX_INSTRUCTIONS) {
    builder->overflowed = true;
    return 0;
  }
  builder->instructions[builder->count] = instruction;
  return (reg)builder->count++;
}

/* `moved` has each instruction's new register, or 0 while it has none. */
static void keep(const struct builder *builder, reg *roots, size_t root_count, reg *moved,
                 struct instruction *kept, size_t *count) {
  bool needed[MAX_INSTRUCTIONS];
  memset(needed, 0, builder->count);
  for (size_t i = 0; i < root_count; i++)
    needed[roots[i]] = true;
  for (size_t i = builder->count; i--;) {
    const struct instruction *instruction = &builder->instructions[i];
    if (needed[i])
      needed[instruction->a] = needed[instruction->b] = needed[instruction->c] = true;
  }
  for (size_t i = 1; i < builder->count; i++) {
    if (!needed[i] || moved[i])
      continue;
    struct instruction instruction = builder->instructions[i];
    instruction.a = moved[instruction.a];
    instruction.b = moved[instruction.b];
    instruction.c = moved[instruction.c];
    moved[i] = (reg)*count;
    kept[(*count)++] = instruction;
  }
  for (size_t i = 0; i < root_count; i++)
    roots[i] = moved[roots[i]];
}

void builder_finish(const struct builder *builder, struct bytecode *bytecode, struct arena *arena) {
  AUTO_FREE reg *moved = xalloc(builder->count, sizeof *moved);
  struct instruction *kept = must(arena_array(arena, builder->count, sizeof *kept));
  kept[0] = builder->instructions[0];
  bytecode->instructions = kept;
  bytecode->count = 1;
  keep(builder, &bytecode->status, 1, moved, kept, &bytecode->count);
  bytecode->status_count = bytecode->count;
  keep(builder, bytecode->outputs, MAX_OUTPUTS, moved, kept, &bytecode->count);
}

bool bytecode_reads(const struct bytecode *bytecode, size_t count, enum column_name first,
                    enum column_name last) {
  for (size_t i = 0; i < count; i++) {
    const struct instruction *instruction = &bytecode->instructions[i];
    if (instruction->code == OP_COLUMN && instruction->detail >= first &&
        instruction->detail <= last)
      return true;
  }
  return false;
}
