/* Timing. Contenders take turns, so that a machine's changing load and clocks touch them alike. */
#pragma once

#include <stddef.h>

double now(void);
void pause_for(double seconds);

/* These sort the samples. A percentile is the least sample that `percent` of them do not exceed. */
double median(double *samples, size_t count);
double percentile(double *samples, size_t count, size_t percent);

struct contender {
  /* Does the work once, and returns the seconds that its timed part took. */
  double (*sample)(void *context);
  void *context;
  double median; /* the result */
};

/* Gives each contender `rounds` turns of `turn` samples, after one turn that is not counted. The
 * order rotates. A turn of many samples times a short operation as a busy program would meet it. */
void measure(struct contender *contenders, size_t count, size_t rounds, size_t turn);
