/* An interval bounds a register's datums, taken as longs. A real is known exactly or not at all. */
#include "daemon/worker/expr/intervals.h"

#include "daemon/worker/expr/arithmetic.h"

#include <sys/param.h>

struct interval {
  int64_t low;
  int64_t high;
};

static const struct interval anything = {INT64_MIN, INT64_MAX};

static struct interval between(uint64_t low, uint64_t high) {
  return (struct interval){(int64_t)low, (int64_t)high};
}

static bool is_exact(struct interval x) {
  return x.low == x.high;
}

static struct interval group_bounds(const struct symbols *symbols, struct range groups,
                                    unsigned axis) {
  uint64_t first = groups.start, last = groups.end - 1, count = symbols->groups[axis];
  for (unsigned below = 0; below < axis; below++) {
    first /= symbols->groups[below];
    last /= symbols->groups[below];
  }
  return first / count == last / count ? between(first % count, last % count)
                                       : between(0, count - 1);
}

static struct interval column_bounds(const struct instruction *instruction,
                                     const struct symbols *symbols, struct range groups,
                                     const struct batch *sample) {
  const struct grid *grid = &symbols->facts->grid;
  unsigned axis = (unsigned)instruction->value;
  struct interval group = group_bounds(symbols, groups, axis);
  datum value;
  switch (instruction->detail) {
  case COLUMN_THREAD:
    return between(groups.start * symbols->facts->group_size,
                   groups.end * symbols->facts->group_size - 1);
  case COLUMN_GID:
    return between(grid->offset[axis] + (uint64_t)group.low * grid->local[axis],
                   grid->offset[axis] + (uint64_t)(group.high + 1) * grid->local[axis] - 1);
  case COLUMN_LID:
    return between(0, grid->local[axis] - 1);
  case COLUMN_GROUP:
    return group;
  case COLUMN_FLAT_LID:
    return between(0, symbols->padded_size - 1);
  default:
    if (!sample)
      return anything;
    batch_column(sample, (enum column_name)instruction->detail, 0, &value);
    return between(value, value);
  }
}

/* Itself, unless the type would wrap some of it around. */
static struct interval fitted(enum scalar scalar, struct interval x) {
  bool fits = datum_wrap(scalar, (datum)x.low) == (datum)x.low &&
              datum_wrap(scalar, (datum)x.high) == (datum)x.high;
  return fits ? x : anything;
}

static struct interval integer_bounds(const struct instruction *instruction, struct interval a,
                                      struct interval b) {
  struct interval x = anything;
  bool natural = a.low >= 0 && b.low >= 0;
  bool apart = a.high < b.low || b.high < a.low;
  if (instruction->code == OP_EQUAL || instruction->code == OP_UNEQUAL)
    return between(instruction->code == OP_UNEQUAL && apart,
                   instruction->code == OP_UNEQUAL || !apart);
  if (instruction->scalar == U64 && !natural)
    return gives_truth(instruction) ? between(0, 1) : anything;
  switch (instruction->code) {
  case OP_LESS:
    return between(a.high < b.low, a.low < b.high);
  case OP_AT_MOST:
    return between(a.high <= b.low, a.low <= b.high);
  case OP_BOTH:
    return between(a.low > 0 && b.low > 0, a.high > 0 && b.high > 0);
  case OP_EITHER:
    return between(a.low > 0 || b.low > 0, a.high > 0 || b.high > 0);
  case OP_CONVERT:
    return is_real((enum scalar)instruction->detail) ? anything : fitted(instruction->scalar, a);
  case OP_ADD:
    if (__builtin_add_overflow(a.low, b.low, &x.low) ||
        __builtin_add_overflow(a.high, b.high, &x.high))
      return anything;
    return fitted(instruction->scalar, x);
  case OP_SUBTRACT:
    if (__builtin_sub_overflow(a.low, b.high, &x.low) ||
        __builtin_sub_overflow(a.high, b.low, &x.high))
      return anything;
    return fitted(instruction->scalar, x);
  case OP_MULTIPLY:
    if (!natural || __builtin_mul_overflow(a.high, b.high, &x.high))
      return anything;
    return fitted(instruction->scalar, (struct interval){a.low * b.low, x.high});
  case OP_DIVIDE:
    return natural && b.low ? (struct interval){a.low / b.high, a.high / b.low} : anything;
  case OP_REMAINDER:
    return natural && b.low ? (struct interval){0, MIN(a.high, b.high - 1)} : anything;
  default:
    return anything;
  }
}

static struct interval instruction_bounds(const struct instruction *instruction,
                                          const struct interval *known) {
  struct interval a = known[instruction->a], b = known[instruction->b], c = known[instruction->c];
  if (instruction->code > OP_COLUMN)
    return anything;
  if (is_exact(a) && is_exact(b) && is_exact(c)) {
    datum value;
    arithmetic(instruction, &(datum){(datum)a.low}, &(datum){(datum)b.low}, &(datum){(datum)c.low},
               &value, 1);
    return between(value, value);
  }
  if (instruction->code == OP_SELECT) {
    if (a.low > 0 || a.high < 0)
      return b;
    return is_exact(a) ? c : (struct interval){MIN(b.low, c.low), MAX(b.high, c.high)};
  }
  if (is_real(instruction->scalar))
    return gives_truth(instruction) ? between(0, 1) : anything;
  return integer_bounds(instruction, a, b);
}

static enum filter_outcome bytecode_outcome(const struct bytecode *bytecode,
                                            const struct symbols *symbols, struct range groups,
                                            const struct batch *sample) {
  struct interval known[MAX_INSTRUCTIONS];
  known[0] = between(0, 0);
  for (size_t i = 1; i < bytecode->count; i++) {
    const struct instruction *instruction = &bytecode->instructions[i];
    if (instruction->code == OP_COLUMN)
      known[i] = column_bounds(instruction, symbols, groups, sample);
    else
      known[i] = instruction_bounds(instruction, known);
  }
  struct interval status = known[bytecode->status], value = known[bytecode->outputs[0]];
  if (bytecode->missing && status.low <= OUT_OF_SCOPE && status.high >= OUT_OF_SCOPE)
    return is_exact(status) ? ALL_OUT_OF_SCOPE : UNDECIDED;
  if (status.low > 0 || (is_exact(value) && !value.low))
    return NONE_PASS;
  return is_exact(status) && is_exact(value) ? ALL_PASS : UNDECIDED;
}

enum filter_outcome filter_outcome(const struct formula *filter, const struct symbols *symbols,
                                   struct range groups, const struct batch *sample) {
  enum filter_outcome outcome = bytecode_outcome(filter->bytecodes, symbols, groups, sample);
  for (size_t i = 1; !sample && outcome != UNDECIDED && i < filter->count; i++)
    if (bytecode_outcome(&filter->bytecodes[i], symbols, groups, NULL) != outcome)
      return UNDECIDED;
  return outcome;
}
