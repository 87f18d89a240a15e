/* Failures that go back to a client, and the answer of whatever may have to be asked again. */
#pragma once

#include "proto/heddle.pb-c.h"

/* All zeros is no problem. */
struct problem {
  Hd__Status status;
  char *message;
};

enum readiness {
  READY,
  NOT_YET, /* ask again in a later pass */
  FAILED,  /* the problem says why */
};

/* The first problem is the one that counts: a later one is dropped. Gives FAILED. */
enum readiness problem_set(struct problem *problem, Hd__Status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
enum readiness problem_copy(struct problem *problem, const struct problem *from);
void problem_clear(struct problem *problem);

/* Returns from the calling function unless the expression gives READY. */
#define AWAIT(expression)                                                                          \
  do {                                                                                             \
    enum readiness awaited = (expression);                                                         \
    if (awaited != READY)                                                                          \
      return awaited;                                                                              \
  } while (0)
