/* What an expression becomes: straight-line code on scalars, in which each step defines one
 * register. The host runs it on columns of threads, the planner on intervals, and the device as
 * OpenCL C, so all three agree.
 *
 * No step can fail: a bad read or a division by zero gives 0. Whether a result counts is itself
 * computed, as a status. That is how `&&` short-circuits without a branch. */
#pragma once

#include "daemon/worker/expr/syntax.h"

enum { MAX_STEPS = 4096 };

/* Why there is no value. Up to LAST_EMPTY the cell is empty, and after it an error. */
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

const char *status_text(cell status);

enum opcode {
  OP_CONSTANT,
  /* Arithmetic, on operands of the step's type. */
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

/* A step's index. Step 0 is always the int 0, so unused operands and HAS_VALUE need no other. */
typedef uint32_t reg;

struct step {
  enum opcode code;
  enum scalar scalar;
  reg a, b, c;
  uint32_t detail;
  cell value;
};

static inline bool gives_truth(const struct step *step) {
  return step->code >= OP_EQUAL && step->code <= OP_EITHER;
}

/* A value's lanes; for an assignment, then the target's object and offset. */
enum { TARGET_OBJECT = MAX_LANES, TARGET_OFFSET, MAX_OUTPUTS };

struct routine {
  const struct step *steps;
  size_t count;
  size_t status_count; /* so many steps suffice for the status */
  reg status;
  reg outputs[MAX_OUTPUTS];

  /* An array, a record or an opaque value is given by its address. */
  const struct type *type;
  uint8_t target_lanes[MAX_LANES]; /* where in the target each lane goes */
  const struct node *missing;      /* a variable that is out of scope */
};

struct builder {
  struct step steps[MAX_STEPS];
  size_t count;
  bool overflowed;
};

void builder_reset(struct builder *builder);

/* The register with the step's result. It is folded or shared where it can be. */
reg builder_add(struct builder *builder, struct step step);

/* Copies the steps that the routine's status and outputs need, and renumbers those. */
void builder_finish(const struct builder *builder, struct routine *routine, struct arena *arena);

/* Whether any of the first `count` steps reads a column from `first` to `last`. */
bool routine_reads(const struct routine *routine, size_t count, enum column_name first,
                   enum column_name last);
