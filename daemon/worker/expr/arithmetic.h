/* The steps that depend on nothing but their operands, on whole columns. */
#pragma once

#include "daemon/worker/expr/bytecode.h"

/* OpenCL C's name for it, and one of the two. The list ends with a NULL name. */
struct math_function {
  const char *name;
  double (*unary)(double);
  double (*binary)(double, double);
};
extern const struct math_function math_functions[];

/* The first two of that list. */
enum { MATH_FABS, MATH_SQRT };

void arithmetic(const struct step *step, const cell *a, const cell *b, const cell *c,
                cell *restrict out, size_t count);
