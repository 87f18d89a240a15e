#include "daemon/common/problem.h"

#include "proto/base/alloc.h"

#include <stdlib.h>

enum readiness problem_set(struct problem *problem, Hd__Status status, const char *format, ...) {
  if (problem->status)
    return FAILED;
  va_list arguments;
  va_start(arguments, format);
  *problem = (struct problem){status, xvformat(format, arguments)};
  va_end(arguments);
  return FAILED;
}

enum readiness problem_copy(struct problem *problem, const struct problem *from) {
  return problem_set(problem, from->status, "%s", from->message);
}

void problem_clear(struct problem *problem) {
  free(problem->message);
  *problem = (struct problem){0};
}
