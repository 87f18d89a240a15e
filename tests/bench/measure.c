#include "measure.h"

#include "fatal.h"

#include <stdlib.h>
#include <time.h>

double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

void pause_for(double seconds) {
  long nanoseconds = (long)(seconds * 1e9);
  nanosleep(&(struct timespec){nanoseconds / 1000000000, nanoseconds % 1000000000}, NULL);
}

static int compare(const void *left, const void *right) {
  double difference = *(const double *)left - *(const double *)right;
  return (difference > 0) - (difference < 0);
}

double median(double *samples, size_t count) {
  qsort(samples, count, sizeof *samples, compare);
  return (samples[(count - 1) / 2] + samples[count / 2]) / 2;
}

double percentile(double *samples, size_t count, size_t percent) {
  qsort(samples, count, sizeof *samples, compare);
  return samples[(count * percent + 99) / 100 - 1];
}

static void take_turn(const struct contender *contender, double *samples, size_t turn) {
  for (size_t i = 0; i < turn; i++)
    samples[i] = contender->sample(contender->context);
}

void measure(struct contender *contenders, size_t count, size_t rounds, size_t turn) {
  size_t each = rounds * turn;
  double *samples = calloc(count * each, sizeof *samples);
  if (!samples)
    fatal("out of memory");
  for (size_t i = 0; i < count; i++)
    take_turn(&contenders[i], samples, turn);
  for (size_t round = 0; round < rounds; round++)
    for (size_t i = 0; i < count; i++) {
      size_t next = (round + i) % count;
      take_turn(&contenders[next], samples + next * each + round * turn, turn);
    }
  for (size_t i = 0; i < count; i++)
    contenders[i].median = median(samples + i * each, each);
  free(samples);
}
