/* Bytecode is what an expression is compiled to: straight-line code on scalars, in which
 * instruction i defines register i and nothing else changes it.
 *
 * Three back ends take the same bytecode, which is why they agree. The host runs it on columns of
 * threads (evaluate.h), the planner runs it on intervals (intervals.h), and a breakpoint's
 * condition is written out as OpenCL C (condition.h).
 *
 * There are no branches, and no instruction can fail: a bad read or a division by zero gives 0.
 * Whether a result counts is itself computed, as a status. So `d && n / d > 1` becomes, in outline:
 *
 *   r1 = frame d             r4 = r1 ? HAS_VALUE : DIVISION_BY_ZERO
 *   r2 = r1 != 0             r5 = r2 ? r4 : HAS_VALUE                   the status
 *   r3 = frame n / r1 > 1    r6 = r2 both r3                            the value
 *
 * The right side of `&&` always runs, but its status is dropped where the left side is false.
 *
 * The builder folds constants and shares equal instructions as they are added. It then keeps only
 * the ones that are needed, with those for the status first. */
#pragma once

#include "daemon/worker/expr/syntax.h"

enum { MAX_INSTRUCTIONS = 4096 };

/* Why there is no value. Up to LAST_EMPTY the value shows as empty, and after it an error. */
enum status {
  HAS_VALUE,
  OUT_OF_SCOPE,
  ABSENT,   /* the line of a thread that is on none; the least of no values */
  INACTIVE, /* the memory of a group that is not active */
  LAST_EMPTY = INACTIVE,
  OUT_OF_BOUNDS,
  NULL_POINTER,
  DIVISION_BY_ZERO,
  WRONG_TYPE,
};

const char *status_text(datum status);

enum opcode {
  OP_CONSTANT,
  /* Arithmetic, on operands of the instruction's type. */
  OP_ADD,
  OP_SUBTRACT,
  OP_MULTIPLY,
  OP_DIVIDE,
  OP_REMAINDER,
  OP_AND,
  OP_OR,
  OP_XOR,
  OP_SHIFT_LEFT,
  OP_SHIFT_RIGHT,
  OP_MIN,
  OP_MAX,
  OP_POPCOUNT,
  OP_CLZ,
  OP_MATH,    /* `detail` is an index among math_functions */
  OP_CONVERT, /* from the scalar in `detail`; a real saturates */
  OP_BITCAST,
  OP_SELECT, /* a ? b : c, where `a` is any integer */
  /* These give an int, 0 or 1. The last two take such. */
  OP_EQUAL,
  OP_UNEQUAL,
  OP_LESS,
  OP_AT_MOST,
  OP_BOTH,
  OP_EITHER,
  /* These depend on the thread. */
  OP_COLUMN,   /* `detail` is the column, and `value` the axis */
  OP_FRAME,    /* from the private object `detail`, aligned, at the offset `value` */
  OP_READABLE, /* the status of reading `value` bytes of the object `a` at the offset `b` */
  OP_LOAD,     /* from the object `a` at the offset `b` */
  OP_INPUT,    /* word `detail` of a summary's record */
};

/* An instruction's index. Register 0 always holds the int 0, so it serves for an operand that is
 * not used, and for the status HAS_VALUE. */
typedef uint32_t reg;

struct instruction {
  enum opcode code;
  enum scalar scalar;
  reg a, b, c;
  uint32_t detail;
  datum value;
};

static inline bool gives_truth(const struct instruction *instruction) {
  return instruction->code >= OP_EQUAL && instruction->code <= OP_EITHER;
}

/* A value's lanes; for an assignment, then the target's object and offset. */
enum { TARGET_OBJECT = MAX_LANES, TARGET_OFFSET, MAX_OUTPUTS };

struct bytecode {
  const struct instruction *instructions;
  size_t count;
  size_t status_count; /* so many instructions suffice for the status */
  reg status;
  reg outputs[MAX_OUTPUTS];

  /* An array, a struct or an opaque value is given by its address. */
  const struct type *type;
  uint8_t target_lanes[MAX_LANES]; /* where in the target each lane goes */
  const struct node *missing;      /* a variable that is out of scope */
};

struct builder {
  struct instruction instructions[MAX_INSTRUCTIONS];
  size_t count;
  bool overflowed;
};

void builder_reset(struct builder *builder);

/* Gives the register with the instruction's result. It is folded or shared where it can be. */
reg builder_add(struct builder *builder, struct instruction instruction);

/* Copies the instructions that the bytecode's status and outputs need, and renumbers those. */
void builder_finish(const struct builder *builder, struct bytecode *bytecode, struct arena *arena);

/* Whether any of the first `count` instructions reads a column from `first` to `last`. */
bool bytecode_reads(const struct bytecode *bytecode, size_t count, enum column_name first,
                    enum column_name last);
