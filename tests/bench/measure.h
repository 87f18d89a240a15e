/* Timing. Contenders take turns, so that a machine's changing load and clocks touch them alike. */
#pragma once

#include <stddef.h>

double now(void);

struct contender {
  /* Does the work once, and returns the seconds that its timed part took. */
  double (*sample)(void *context);
  void *context;
  double median; /* the result */
};

/* Gives each contender `rounds` turns of `turn` samples, after one turn that is not counted. The
 * order rotates. A turn of many samples times a short operation as a busy program would meet it. */
void measure(struct contender *contenders, size_t count, size_t rounds, size_t turn);
