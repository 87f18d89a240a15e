/* A problem is a failure that goes back to a client, with a status and a message for the user.
 *
 * A function that may fail takes the place for a problem, and returns an `enum readiness`. Besides
 * success and failure, that can say that the work must wait. Nothing registers for a wake-up then:
 * the daemon's loop simply calls the function again in a later pass. */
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
