/* The instructions whose result depends on nothing but their operands.
 *
 * This is the host's one definition of what they compute. The evaluator calls it on whole columns,
 * and constant folding and the interval analysis call it on columns of one element. */
#pragma once

#include "daemon/worker/expr/bytecode.h"

/* A function of reals, by its name in OpenCL C. Either `unary` or `binary` is set. The list ends
 * with a NULL name. */
struct math_function {
  const char *name;
  double (*unary)(double);
  double (*binary)(double, double);
};
extern const struct math_function math_functions[];

/* The indices of the two that the binder uses itself. */
enum { MATH_FABS, MATH_SQRT };

/* Computes out[i] from a[i], b[i] and c[i], for an instruction that comes before OP_COLUMN. */
void arithmetic(const struct instruction *instruction, const datum *a, const datum *b,
                const datum *c, datum *restrict out, size_t count);
